#include <gtest/gtest.h>

#include <future>

#include "evigate/evigate.hpp"
#include "evigate/json_api.hpp"
#include "evigate/store/audit.hpp"
#include "scratch.hpp"
#include "system/failure.hpp"

namespace evigate {
namespace {

/// The `threads` preset runs it under ThreadSanitizer.
TEST(Threads, EightShareOnePipelineWithItsModelsIndexAndLog) {
  const Scratch scratch;
  ::setenv("XDG_CONFIG_HOME", (scratch / "config").c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no thread has started
  must(build_index({.corpus = {EVIGATE_SOURCE_DIR "/LICENSE"}, .out = scratch / "index", .threads = 2}));
  const Pipeline pipeline =
      must(make_pipeline({.receipts = scratch / "receipts", .corpus = {{(scratch / "index").string()}}}));
  const std::vector<Case> cases = must(load_cases(EVIGATE_SOURCE_DIR "/examples/probes"));
  const auto check_all = [&] {
    std::string results;
    for (const Case& subject : cases) results += to_json(pipeline.check(subject), subject, View::end_user);
    return results;
  };
  std::array<std::future<std::string>, 8> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, check_all);
  const std::string alone = (threads.back().wait(), check_all());
  for (auto& thread : threads) EXPECT_EQ(thread.get(), alone);
  const Audit audit = must(verify_receipts(scratch / "receipts", {.key = must(users_signing_key()).public_key()}));
  EXPECT_EQ(audit.receipts, 9 * cases.size());
  EXPECT_TRUE(audit.faults.empty());
}

}  // namespace
}  // namespace evigate
