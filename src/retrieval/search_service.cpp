#include "evigate/retrieval/retrievers.hpp"
#include "http/service.hpp"
#include "retrieval/passage_fields.hpp"
#include "system/failure.hpp"

namespace evigate {
namespace {

using Json = nlohmann::json;

class SearchService final : public Retriever {
 public:
  explicit SearchService(Endpoint endpoint) : url_(endpoint.url), service_(std::move(endpoint), "the search service") {
    url_.erase(url_.find_last_not_of('/') + 1);
    if (!service_.endpoint().name.empty()) url_ += "/" + service_.endpoint().name;
  }

  [[nodiscard]] Identity identity() const override {
    return {.name = "elasticsearch", .revision = "1", .configuration = url_};
  }

  [[nodiscard]] Result<Bundle> retrieve(std::string_view query, std::size_t count, Deadline deadline) const override {
    return guarded([&] {
      // With no index, the service would search all of them.
      if (url_.find('/', url_.find("://") + 3) == std::string::npos)
        throw Failure(
            {ErrorCode::bad_input, "the retriever's URL names no index", http::origin_of(url_), "end it with /INDEX"});
      const Json match = {{"query", clipped(query, 2000)}, {"fields", {"title", "text", "txt"}}, {"tie_breaker", 0.5}};
      const Json body = {{"size", count}, {"track_total_hits", false}, {"query", {{"multi_match", match}}}};
      const Json reply = service_.read(service_.send(
          {.url = url_ + "/_search?allow_partial_search_results=false", .json = http::body_of(body)}, deadline));
      Bundle found;
      try {
        for (const Json& hit : reply.at("hits").at("hits")) found.push_back(passage_of(hit));
      } catch (const Json::exception&) {
        service_.fail("did not answer with hits that have `text` or `txt`");
      }
      return found;
    });
  }

 private:
  static Passage passage_of(const Json& hit) {
    const Json& source = hit.at("_source");
    const std::string id = hit.at("_id");
    Passage passage = retrieval::read_fields(http::body_of(source), "document " + id, 1);
    if (passage.item.empty()) passage.item = passage.id;
    passage.id = id;
    const Json title = source.value("title", Json());
    passage.text = retrieval::titled(title.is_string() ? title.get<std::string>() : "",
                                     source.at(source.contains("text") ? "text" : "txt").get<std::string>());
    return passage;
  }

  std::string url_;
  http::Service service_;
};

}  // namespace

std::shared_ptr<const Retriever> make_search_retriever(Endpoint endpoint) {
  return std::make_shared<SearchService>(std::move(endpoint));
}

}  // namespace evigate
