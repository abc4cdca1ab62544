#include <cstdlib>
#include <cstring>

#include "evigate/evigate.h"
#include "evigate/evigate.hpp"
#include "evigate/json_api.hpp"
#include "evigate/stream.hpp"
#include "system/failure.hpp"
#include "text/unicode.hpp"

// NOLINTBEGIN(readability-identifier-naming): the C API's names
struct evigate_pipeline {
  std::shared_ptr<const evigate::Pipeline> pipeline;
};

struct evigate_stream {
  std::shared_ptr<const evigate::Pipeline> pipeline;
  evigate::AnswerStream stream;
  evigate::View view;
  std::size_t bytes_counted = 0;
  std::size_t code_points = 0;
  bool is_finished = false;
};
// NOLINTEND(readability-identifier-naming)

namespace evigate {
namespace {

using Reply = std::pair<evigate_status, std::string>;

evigate_status status_of(Outcome outcome, bool is_unreadable) {
  if (outcome == Outcome::error) return is_unreadable ? EVIGATE_BAD_INPUT : EVIGATE_FAILED;
  return outcome <= Outcome::abstained ? EVIGATE_OK : EVIGATE_REFUSED;
}

View view_of(evigate_view view) { return view == EVIGATE_OPERATOR ? View::operator_view : View::end_user; }

void require(bool holds, const char* fault = "an argument is NULL") {
  if (!holds) throw Failure({ErrorCode::bad_input, fault});
}

/// The one place where C is called back to, so that no exception gets past.
template <class Work>
evigate_status answer(char** out, const Work& work) noexcept try {
  if (out == nullptr) return EVIGATE_BAD_INPUT;
  *out = nullptr;
  const Result<Reply> done = guarded(work);
  const auto [status, text] =
      done ? *done
           : Reply{status_of(Outcome::error, done.error().code == ErrorCode::bad_input), done.error().describe()};
  if (text.empty()) return status;
  *out = ::strdup(text.c_str());
  return *out == nullptr ? EVIGATE_FAILED : status;
} catch (...) {
  return EVIGATE_FAILED;
}

template <class Load>
evigate_status open(evigate_pipeline** handle, char** out, const Load& load) {
  return answer(out, [&] {
    require(handle != nullptr);
    *handle = nullptr;
    auto pipeline = std::make_shared<const Pipeline>(must(make_pipeline(must(load()))));
    must(pipeline->ports().judge->get_ready());
    *handle = new evigate_pipeline{std::move(pipeline)};
    return Reply{};
  });
}

/// The end user is given no text that may not be shown, and no reason.
Reply sentences_of(evigate_stream& handle, const std::vector<CheckedSentence>& sentences) {
  const auto code_points = [&](std::size_t offset) {
    const std::string_view more =
        Span{std::exchange(handle.bytes_counted, offset), offset}.of(handle.stream.subject().answer);
    return handle.code_points += CodePointIndex(more)(more.size());
  };
  Outcome worst = Outcome::accept;
  std::vector<std::string> entries;
  for (const CheckedSentence& sentence : sentences) {
    const bool is_hidden = handle.view == View::end_user && sentence.outcome != Outcome::accept;
    const Outcome outcome = is_hidden ? std::max(sentence.outcome, Outcome::reject) : sentence.outcome;
    const std::size_t start = code_points(sentence.span.start);
    entries.push_back(fmt::format(R"({{"start":{},"end":{},"text":{},"result":"{}"}})", start,
                                  code_points(sentence.span.end), json_string(is_hidden ? "" : sentence.text),
                                  name_of(outcome)));
    worst = std::max(worst, outcome);
  }
  return {status_of(worst, false), fmt::format(R"("sentences":[{}])", fmt::join(entries, ","))};
}

}  // namespace
}  // namespace evigate

using evigate::answer;
using evigate::Reply;
using evigate::require;
using evigate::sentences_of;
using evigate::status_of;

const char* evigate_version() { return EVIGATE_VERSION; }

void evigate_free(char* text) { std::free(text); }

evigate_status evigate_open(const char* config, evigate_pipeline** pipeline, char** out) {
  return evigate::open(pipeline, out, [&] { return evigate::parse_config(config == nullptr ? "" : config); });
}

evigate_status evigate_open_file(const char* path, evigate_pipeline** pipeline, char** out) {
  return evigate::open(pipeline, out, [&] { return evigate::load_config(path == nullptr ? "" : path); });
}

// NOLINTNEXTLINE(misc-const-correctness): as free() has it
void evigate_close(evigate_pipeline* pipeline) { delete pipeline; }

evigate_status evigate_check(const evigate_pipeline* pipeline, const char* json, size_t size, evigate_view view,
                             unsigned deadline_ms, char** out) {
  return answer(out, [&] {
    require(pipeline != nullptr && json != nullptr);
    const auto deadline =
        deadline_ms == 0 ? evigate::Deadline{} : evigate::Deadline::after(std::chrono::milliseconds(deadline_ms));
    evigate::JsonResult result =
        check_json(*pipeline->pipeline, {json, size}, {.view = evigate::view_of(view), .deadline = deadline});
    return Reply{status_of(result.outcome, result.is_unreadable), std::move(result.text)};
  });
}

evigate_status evigate_stream_open(const evigate_pipeline* pipeline, const char* json, size_t size, evigate_view view,
                                   evigate_stream** stream, char** out) {
  return answer(out, [&] {
    require(stream != nullptr);
    *stream = nullptr;
    require(pipeline != nullptr && json != nullptr);
    evigate::CaseRow row = evigate::read_json_case({json, size}, {.needs_answer = false, .needs_contexts = true});
    if (row.error) throw evigate::Failure(*row.error);
    *stream =
        new evigate_stream{pipeline->pipeline, {*pipeline->pipeline, std::move(row.subject)}, evigate::view_of(view)};
    return Reply{};
  });
}

evigate_status evigate_stream_feed(evigate_stream* stream, const char* bytes, size_t size, char** out) {
  return answer(out, [&] {
    require(stream != nullptr && (bytes != nullptr || size == 0));
    require(!stream->is_finished, "the stream is finished");
    const auto [status, sentences] = sentences_of(*stream, stream->stream.feed({bytes, size}));
    return Reply{status, "{" + sentences + "}"};
  });
}

evigate_status evigate_stream_finish(evigate_stream* stream, char** out) {
  return answer(out, [&] {
    require(stream != nullptr);
    require(!std::exchange(stream->is_finished, true), "the stream is finished");
    require(evigate::text::is_utf8(stream->stream.subject().answer), "the answer is not UTF-8");
    const auto [sentences, result] = stream->stream.finish();
    return Reply{status_of(result.outcome, result.error && result.error->code == evigate::ErrorCode::bad_input),
                 fmt::format(R"({{{},"result":{}}})", sentences_of(*stream, sentences).second,
                             to_json(result, stream->stream.subject(), stream->view))};
  });
}

// NOLINTNEXTLINE(misc-const-correctness): as free() has it
void evigate_stream_close(evigate_stream* stream) { delete stream; }
