#include <evigate/evigate.hpp>
#include <iostream>

int main() try {
  const auto pipeline = evigate::make_pipeline();
  if (!pipeline) throw std::runtime_error(pipeline.error().describe());
  const evigate::CaseResult result = pipeline->check({
      .question = "The change passed technical review. Can we apply it?",
      .contexts = {{.text = "A change may be applied only once the site manager approves it."}},
      .answer = "It passed review, so apply it now [1].",
  });
  std::cout << name_of(result.outcome) << '\n';
  for (const evigate::Finding& finding : result.findings) {
    std::cout << finding.code << ": " << finding.message << '\n';
  }
  return result.exit_code();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
