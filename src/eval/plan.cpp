#include "evigate/eval/experiment.hpp"
#include "io/endpoints.hpp"
#include "io/parsers.hpp"

namespace evigate {

Result<ExperimentPlan> load_plan(const std::filesystem::path& path) {
  using io::Field;
  using io::set;
  return guarded([&] {
    const std::string file = path.string();
    const io::Node document = io::read_document(path);
    const io::Block block(
        Field(document, file, ""),
        {"cases", "generator", "conditions", "repeats", "max_tokens", "temperature", "seed", "boost", "contrast",
         "intervention", "intervention_answers", "independent_judge", "same_family_judge", "human_sample", "folder"});
    ExperimentPlan plan{.cases = block.require("cases").each(io::read_path),
                        .folder = std::filesystem::path(path).replace_extension(".runs")};
    set(plan.conditions, block, "conditions", [](const Field& field) {
      std::string letters;
      for (const Field& each : field.elements()) {
        const std::string letter = ascii_lower(each.text());
        if (letter.size() != 1 || letter[0] < 'a' || letter[0] > 'h')
          each.fail("it should be one letter from A to H", "write a list, such as [A, B, C]");
        letters += static_cast<char>(letter[0] - 'a' + 'A');
      }
      if (letters.empty()) field.fail("it names no condition");
      return letters;
    });
    set(plan.generator, block, "generator", io::read_model_endpoint);
    set(plan.repeats, block, "repeats",
        [](const Field& field) { return std::min(io::read_positive(field), io::at_most(field, 1000)); });
    set(plan.max_tokens, block, "max_tokens", io::read_positive);
    set(plan.temperature, block, "temperature", &Field::number);
    set(plan.seed, block, "seed", &Field::count);
    set(plan.boost, block, "boost", &Field::number);
    set(plan.contrast, block, "contrast", &Field::number);
    set(plan.intervention, block, "intervention", io::read_model_endpoint);
    set(plan.intervention_answers, block, "intervention_answers", io::read_path);
    set(plan.independent_judge, block, "independent_judge", io::read_model_endpoint);
    set(plan.same_family_judge, block, "same_family_judge", io::read_model_endpoint);
    set(plan.human_sample, block, "human_sample", &Field::count);
    set(plan.folder, block, "folder", io::read_path);
    return plan;
  });
}

}  // namespace evigate
