// What a request costs through the C++ interface, as the pack, the answer and the context grow.
#include <benchmark/benchmark.h>

#include "evigate/evigate.hpp"

namespace evigate {
namespace {

std::string note(std::int64_t i) {
  return fmt::format(
      "Pump {0} in hall {1} is serviced every {2} days by the day shift. Its filter is replaced at each service, and "
      "the "
      "old one is logged. The pressure is read before and after, and must lie within the range on plate {0}.",
      i, i % 17, 10 + (i % 50));
}

/// Five passages from all over a pack whose items are labelled, and derive from one another in pairs.
Case request_into(std::int64_t items) {
  Pack pack{.id = "bench", .revision = "1"};
  for (std::int64_t i = 0; i < items; ++i) {
    pack.items.push_back({.id = std::to_string(i),
                          .text = note(i),
                          .state = ItemState::promoted_knowledge,
                          .reviewer = "role:reviewer",
                          .source = {.uri = fmt::format("notes/{}", i)},
                          .access = Access{"plant", {{"group:operations"}}, {"group:visitors"}}});
    if (i % 2 == 1) pack.items.back().derived_from = {std::to_string(i - 1)};
  }
  Case subject{.question = "How is pump 1 serviced?",
               .answer =
                   "The day shift services pump 1 every 11 days. They change its filter each time. Pressure readings "
                   "are taken twice.",
               .obligations = Obligations{.pack_revision = "1", .required = {{Role::policy, "1"}}},
               .principal = Principal{.id = "user:1", .tenant = "plant", .groups = {"operations"}}};
  for (std::int64_t i = 1; i < items; i += items / 5)
    subject.contexts.push_back(passage_of(pack.items[static_cast<std::size_t>(i)]));
  subject.pack = std::make_shared<PackIndex>(std::move(pack));
  return subject;
}

const Pipeline& pipeline() {
  static const Pipeline shared = *make_pipeline();
  return shared;
}

void first_three_gates(benchmark::State& state) {
  const Case subject = request_into(state.range(0));
  const Principal principal = subject.principal.value_or(Principal{});
  const Obligations obligations = subject.obligations.value_or(Obligations{});
  const Ports& ports = pipeline().ports();
  const Instant now = current_time();
  while (state.KeepRunning()) {
    const Clearance clearance = pipeline().clearance(principal, now, subject.pack.get());
    const auto access = gates::check_authorization(clearance, principal, subject.contexts, {0});
    const auto pack = gates::check_pack(subject.pack.get(), subject.contexts, now, *ports.screen);
    const auto context = gates::ContextGate({subject.contexts,
                                             access.withheld,
                                             subject.pack.get(),
                                             &obligations,
                                             subject.retrieved,
                                             &clearance,
                                             now,
                                             {}},
                                            *ports.judge, *ports.extractor, *ports.screen)
                             .check();
    if (std::max({access.status, pack.status, context.status}) != GateStatus::pass)
      state.SkipWithError("a gate did not pass");
  }
}

void time_check(benchmark::State& state, const Case& subject) {
  if (const CaseResult warm_up = pipeline().check(request_into(10)); warm_up.error)
    state.SkipWithError(warm_up.error->message.c_str());
  while (state.KeepRunning()) benchmark::DoNotOptimize(pipeline().check(subject));
}

void all_four_gates(benchmark::State& state) { time_check(state, request_into(state.range(0))); }

/// Claims that the model must judge, against a context of 40 words a note.
void claims_against_notes(benchmark::State& state) {
  Case subject{.contexts = {{}}};
  for (std::int64_t i = 0; i < state.range(1); ++i) subject.contexts[0].text += note(i) + "\n";
  for (std::int64_t i = 0; i < state.range(0); ++i)
    subject.answer += fmt::format("The day shift services pump {} every {} days. ", i, 10 + (i % 50));
  time_check(state, subject);
}

}  // namespace
}  // namespace evigate

int main(int argc, char** argv) try {
  const auto add = [](const char* name, void (*run)(benchmark::State&)) {
    return benchmark::RegisterBenchmark(name, run)->UseRealTime();
  };
  add("first_three_gates/pack_items", evigate::first_three_gates)
      ->Arg(1000)
      ->Arg(100'000)
      ->Unit(benchmark::kMicrosecond);
  add("all_four_gates/pack_items", evigate::all_four_gates)->Arg(100'000)->Unit(benchmark::kMicrosecond);
  add("claims/notes", evigate::claims_against_notes)
      ->Args({20, 250})
      ->Args({20, 2500})
      ->Args({200, 2500})
      ->Unit(benchmark::kMillisecond);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
