// What the ranks do to real cards. This file comes first, since it needs a process that has no CUDA context yet.
#include "testing/mpi/fixture.hpp"

#ifdef GETRF_WITH_CUDA
#include "backend/cuda/driver.hpp"

namespace getrf::testers {
namespace {

std::vector<int> cards_with_a_context() {
  std::vector<int> active_cards;
  for (int card = 0; card < cuda_backend().device_count(); ++card) {
    unsigned flags = 0;
    int active = 0;
    cuda::check(GETRF_CALL_DRIVER(cuDevicePrimaryCtxGetState, card, &flags, &active), "asking for a card's state");
    if (active != 0) active_cards.push_back(card);
  }
  return active_cards;
}

class Contexts : public MpiTest {};

TEST_F(Contexts, EachRankMakesOneOnItsOwnCardOfCuda) {
  settings.backend = GETRF_BACKEND_CUDA;
  const ProcessGrid grid(1, 4);
  // getrf_get_backend would start the current card.
  if (!grid.all(getrf_get_device_count() > 0)) SKIP_FOR_WANT_OF_A_GPU();
  System<double> system(grid, 100, 3, {.nb = 8});
  // This does all that a rank does before and after it works on its card, so one card is enough to show a stray
  // context.
  settings.offload_min = 1000;
  EXPECT_EQ(system.solve(scalapack::Routine::gesv), 0);
  EXPECT_EQ(cuda_backend().locate(system.a.a.storage.data()).kind, MemoryKind::pageable);
  EXPECT_THAT(cards_with_a_context(), ::testing::IsEmpty());
  settings.offload_min = 0;
  EXPECT_EQ(system.solve(scalapack::Routine::gesv), 0);
  EXPECT_EQ(system.solve(scalapack::Routine::getrs), 0);
  EXPECT_THAT(cards_with_a_context(), ::testing::ElementsAre(world.rank % cuda_backend().device_count()));
}

}  // namespace
}  // namespace getrf::testers
#endif
