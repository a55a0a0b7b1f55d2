"""Fails unless the Fortran module has every function and constant of the C header, with arguments that match.

Usage: compare_interfaces.py CC FC SOURCE_DIR [DEFINITION...]
"""

import re
import subprocess
import sys
from dataclasses import dataclass

SCALARS = {
    "getrf_int_t": "integer(getrf_int)",
    "int64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "char": "character(kind=c_char)",
    "float": "real(c_float)",
    "double": "real(c_double)",
    "getrf_complex_float": "complex(c_float_complex)",
    "getrf_complex_double": "complex(c_double_complex)",
    "getrf_handle_t": "type(c_ptr)",
    "getrf_factors_t": "type(c_ptr)",
    "getrf_progress_t": "type(c_funptr)",
    "void": "type(*)",
}
ADDRESS = "type(c_ptr), value"


@dataclass
class Function:
    result: str
    arguments: list[tuple[str, str]]  # name and type, in order


def preprocess(*command: str) -> str:
    return subprocess.run([*command, "-E", "-P"], check=True, capture_output=True, text=True).stdout


def c_functions(text: str) -> dict[str, Function]:
    functions = {}
    for result, name, listed, label in re.findall(r'(\w+\*?) (getrf_\w+)\(([^)]*)\)\s*(?:__asm__\(([\w" ]*)\))?', text):
        arguments = re.findall(r"([^,]+)\b(\w+)(\[\])?(?:,|$)", listed)
        functions[re.sub('[" ]', "", label) or name] = Function(
            result,
            [(word.lower(), re.sub(r"const|\s", "", kind) + "*" * bool(array)) for kind, word, array in arguments],
        )
    return functions


def fortran_functions(text: str) -> dict[str, Function]:
    functions = {}
    pattern = r"(\S+) function \w+\(([^)]*)\)\s*bind\(c, name=([^)]*)\)(.*?)end function"
    for result, listed, label, body in re.findall(pattern, re.sub(r"&\s*", "", text), re.DOTALL):
        types = {
            name.lower(): kind + (", value" if "value" in attributes else "")
            for kind, attributes, names in re.findall(r"^ *(\w+\(.*?\))(.*)::(.*)", body, re.MULTILINE)
            for name in re.findall(r"\w+", names)
        }
        arguments = [(name, types[name]) for name in re.findall(r"\w+", listed.lower())]
        functions[re.sub('["/ ]', "", label)] = Function(result, arguments)
    return functions


def translations(name: str, c_type: str) -> set[str]:
    if name.endswith("_array"):  # the array of pointers is itself device memory
        return {ADDRESS}
    if name == "d_la" or c_type.endswith("**"):
        return {"type(c_ptr)"}
    if c_type.endswith("*"):
        return {SCALARS[c_type[:-1]], ADDRESS}
    if c_type == "char":  # gfortran 12 miscompiles calls with a character by value
        return {"integer(c_signed_char), value"}
    return {SCALARS[c_type] + ", value"}


def matches(c: Function, fortran: Function) -> bool:
    return (
        fortran.result == ("type(c_ptr)" if c.result.endswith("*") else SCALARS[c.result])
        and [name for name, _ in c.arguments] == [name for name, _ in fortran.arguments]
        and all(
            kind in translations(*argument) for argument, (_, kind) in zip(c.arguments, fortran.arguments, strict=True)
        )
    )


def is_public(label: str, c: Function, module: str) -> bool:
    """Whether a program finds the function under its C name, be that an interface or a procedure around one."""
    arguments = ", ".join(name for name, _ in c.arguments)
    return f"function {label.removesuffix('_64')}({arguments})" in re.sub(r"&\s*", "", module).lower()


def constants(text: str) -> set[tuple[str, str]]:
    return set(re.findall(r"\b(GETRF_(?!VERSION|ILP64)\w+) (?:= )?(-?\d+)", text))


def main() -> None:
    cc, fc, root, *definitions = sys.argv[1:]
    header = preprocess(cc, "-dD", f"-I{root}/include", f"{root}/include/getrf/getrf.h", *definitions)
    module = preprocess(fc, "-cpp", f"{root}/src/interfaces/fortran/getrf.F90", *definitions)
    in_c, in_fortran = c_functions(header), fortran_functions(module)
    faults = [f"{name} has no Fortran interface" for name in in_c.keys() - in_fortran.keys()]
    faults += [f"{name} is not in the C header" for name in in_fortran.keys() - in_c.keys()]
    faults += [
        f"{name} is {in_c[name]} in C and {in_fortran[name]} in Fortran"
        for name in in_c.keys() & in_fortran.keys()
        if not matches(in_c[name], in_fortran[name])
    ]
    faults += [f"the module does not offer {name}" for name, c in in_c.items() if not is_public(name, c, module)]
    faults += [f"the module lacks {name} = {value}" for name, value in constants(header) - constants(module)]
    if faults or not in_c:
        sys.exit("\n".join(sorted(faults)) or "found no functions")
    print(f"{len(in_c)} functions and {len(constants(header))} constants match")


main()
