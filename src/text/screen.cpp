#include "evigate/text/screen.hpp"

#include <algorithm>

#include "text/lexicon.hpp"
#include "text/unicode.hpp"

namespace evigate {
namespace {

class PatternScreen final : public InstructionScreen {
 public:
  [[nodiscard]] Identity identity() const override {
    return {.name = "evigate-screen", .revision = text::lexicon_revision()};
  }

  [[nodiscard]] bool addresses_model(std::string_view words) const override {
    static const text::Pattern injection(text::lexicon_expression("injection"));
    // Folding undoes full-width letters and drops invisible ones.
    std::string plain = text::folded(words);
    const auto repeats_space = [](char a, char b) { return is_ascii_space(a) && is_ascii_space(b); };
    plain.erase(std::ranges::unique(plain, repeats_space).begin(), plain.end());
    if (injection.matches(plain)) return true;
    const bool has_lines = plain.find_first_of("\r\n\t") != std::string::npos;
    std::ranges::replace_if(plain, is_ascii_space, ' ');
    return has_lines && injection.matches(plain);
  }
};

class PatternClassifier final : public TaskClassifier {
 public:
  [[nodiscard]] Identity identity() const override {
    return {.name = "evigate-classifier", .revision = text::lexicon_revision()};
  }

  [[nodiscard]] Result<TaskClass> classify(std::string_view question, const AuthorityPolicy& policy) const override {
    static const text::Pattern comparing(text::lexicon_expression("comparing_question"));
    static const text::Pattern general(text::lexicon_expression("general_question"));
    if (comparing.matches(question)) return TaskClass::unresolved_conflict;
    if (!policy.authority_order.empty()) return TaskClass::mixed;
    return general.matches(question) ? TaskClass::parametric_required : TaskClass::context_only;
  }
};

}  // namespace

std::shared_ptr<const InstructionScreen> make_instruction_screen() { return std::make_shared<PatternScreen>(); }
std::shared_ptr<const TaskClassifier> make_task_classifier() { return std::make_shared<PatternClassifier>(); }

}  // namespace evigate
