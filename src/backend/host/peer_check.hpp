#pragma once

#include "backend/backend.hpp"

namespace getrf {

/// Whether a pattern in `from` arrives intact when a stream of `to` copies it. Some settings of the IOMMU and of PCIe's
/// ACS lose such copies without any error. It blocks, and takes 1 MiB on each device meanwhile.
bool peer_copies_arrive(Device& from, Device& to);

}  // namespace getrf
