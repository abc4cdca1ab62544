#include "server/index_api.hpp"

#include "evigate/core/span.hpp"
#include "server/index_query.hpp"
#include "system/failure.hpp"

namespace evigate::server {
namespace {

using Json = nlohmann::json;

constexpr std::size_t max_batch = 10'000;

std::string take_text(Json& request, const std::string& key) {
  if (!request.contains(key)) throw Refusal(400, "Missing required field: '" + key + "'");
  const Json value = request[key];
  request.erase(key);
  return value.is_string() ? value.get<std::string>() : http::body_of(value);
}

template <class Answer>
Reply reply_to(std::string_view body, const std::map<std::string, corpus::Engine>& engines, const Answer& answer) try {
  Json request = http::parse_untrusted(body);
  if (!request.is_object()) throw Refusal(400, "The body must be a JSON object");
  const std::string name = take_text(request, request.contains("corpus") ? "corpus" : "index");
  const auto engine = engines.find(name);
  if (engine == engines.end()) throw Refusal(400, "Invalid index: " + std::string(clipped(name, 200)));
  return {.body = http::body_of(answer(engine->second, request))};
} catch (const Refusal& refusal) {
  return error_reply(refusal.status, refusal.what());
} catch (const Json::exception& error) {
  return error_reply(400, error.what());
} catch (const Failure& failure) {
  return error_reply(500, failure.error.message + " " + std::filesystem::path(failure.error.place).filename().string());
}

}  // namespace

IndexApi::IndexApi(const std::map<std::string, IndexOptions>& indexes) {
  for (const auto& [name, options] : indexes) engines_.try_emplace(name, options);
}

Reply IndexApi::list() const {
  Json names = Json::array();
  for (const auto& [name, engine] : engines_) names.push_back(name);
  return {.body = http::body_of({{"indexes", names}})};
}

Reply IndexApi::query(std::string_view body, Deadline deadline) const {
  return reply_to(body, engines_, [&](const corpus::Engine& engine, Json& request) {
    const std::string type = take_text(request, "query_type");
    for (const char* ignored : {"index", "engine", "source", "timestamp"}) request.erase(ignored);
    return answer_query(engine, type, std::move(request), deadline);
  });
}

Reply IndexApi::count(std::string_view body, Deadline deadline) const {
  return reply_to(body, engines_, [&](const corpus::Engine& engine, const Json& request) {
    if (request.at("queries").size() > max_batch) throw Refusal(400, "Send at most 10,000 queries at a time");
    std::vector<CountQuery> queries;
    for (const Json& query : request.at("queries")) {
      queries.push_back({query.at("clauses").get<std::vector<std::vector<std::string>>>(),
                         query.value("window", CountQuery{}.window), query.value("enough", count_all),
                         query.value("whole_words", false)});
    }
    Json counts = Json::array();
    for (const Result<Count>& count : engine.count(queries, deadline)) {
      counts.push_back(count ? Json(count->value) : Json{{"error", count.error().message}});
    }
    return counts;
  });
}

}  // namespace evigate::server
