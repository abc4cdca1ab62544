evigate_component(system SOURCES system/files.cpp system/sqlite.cpp PRIVATE PkgConfig::sqlite)

evigate_component(http SOURCES http/authorizers.cpp http/chat.cpp http/chat_reply.cpp http/client.cpp http/counter.cpp http/retry.cpp http/service.cpp
  PRIVATE CURL::libcurl PkgConfig::re2 Threads::Threads)

evigate_component(text
  SOURCES text/citations.cpp text/claims.cpp text/lexicon.cpp text/markdown.cpp text/quantities.cpp
          text/screen.cpp text/sentences.cpp text/speech_acts.cpp text/terms.cpp text/unicode.cpp
          text/replies.cpp text/word_edges.cpp
  PRIVATE simdjson::simdjson ICU::uc PkgConfig::md4c PkgConfig::re2 ${STEMMER_LIBRARY})
evigate_embed(evigate_text lexicon_en text/lexicon/en.txt)
evigate_embed(evigate_text lexicon_ko text/lexicon/ko.txt)

evigate_component(model
  SOURCES model/attention.cpp model/deberta_config.cpp model/deberta_graph.cpp model/encoder.cpp model/hub.cpp
          model/safetensors.cpp model/tokenizer.cpp model/weights.cpp model/layers.cpp model/streams.cpp
          model/tagger.cpp model/word_pieces.cpp
  PRIVATE evigate::text ICU::uc evigate::http evigate::system $<BUILD_INTERFACE:openvino::runtime> $<INSTALL_INTERFACE:evigate::openvino>
          PkgConfig::highway PkgConfig::re2 PkgConfig::sentencepiece
          simdjson::simdjson)
# Their loops run over every weight at start-up, and GCC vectorises them only at -O3.
set_source_files_properties(model/safetensors.cpp model/weights.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off")
set_source_files_properties(model/attention.cpp PROPERTIES COMPILE_OPTIONS -O3)

evigate_component(judge
  SOURCES judge/adapter.cpp judge/cascade.cpp judge/conditions.cpp judge/evidence.cpp
          judge/fault_span.cpp judge/llm_judge.cpp judge/llm_rulings.cpp judge/local_model.cpp judge/plan.cpp judge/probe.cpp judge/reading.cpp
          judge/records.cpp judge/rules.cpp judge/training.cpp
  PUBLIC evigate::model evigate::text
  PRIVATE evigate::system PkgConfig::re2 Threads::Threads)
evigate_embed(evigate_judge adapter judge/adapter.safetensors)

evigate_component(corpus
  SOURCES corpus/bpe.cpp corpus/bpe_spec.cpp corpus/build.cpp corpus/codec.cpp corpus/documents.cpp corpus/engine.cpp
          corpus/manifest.cpp corpus/matching.cpp corpus/shard.cpp corpus/suffix_sort.cpp
  PRIVATE evigate::model evigate::system evigate::text PkgConfig::archive PkgConfig::highway PkgConfig::pcre2
          PkgConfig::re2 simdjson::simdjson Threads::Threads)

evigate_component(io
  SOURCES io/blocks.cpp io/case_fields.cpp io/cases.cpp io/config.cpp io/csv.cpp io/literal.cpp io/shapes.cpp io/tables.cpp io/document.cpp io/endpoints.cpp io/trace_report.cpp io/fields.cpp
          io/json_parser.cpp io/json_report.cpp io/text_report.cpp io/tree_builder.cpp io/yaml_parser.cpp
  PRIVATE evigate::model evigate::text ICU::uc PkgConfig::re2 simdjson::simdjson yaml-cpp)

evigate_component(entities
  SOURCES entities/aliases.cpp entities/english.cpp entities/extractors.cpp entities/korean.cpp entities/sentence.cpp
  PRIVATE evigate::model evigate::text PkgConfig::re2)

evigate_component(retrieval SOURCES retrieval/passage_fields.cpp retrieval/passages.cpp retrieval/search_service.cpp
  PRIVATE evigate::corpus evigate::http evigate::io evigate::system evigate::text)

evigate_component(store SOURCES store/audit.cpp store/formats.cpp store/keys.cpp store/log.cpp store/proofs.cpp store/reader.cpp
          store/receipts.cpp
  PRIVATE evigate::system PkgConfig::sodium Threads::Threads)

evigate_component(evigate SOURCES factory/factory.cpp factory/json_api.cpp
  PUBLIC evigate::corpus evigate::entities evigate::retrieval evigate::http evigate::io evigate::judge evigate::store Threads::Threads)

evigate_component(eval
  SOURCES eval/calibrate.cpp eval/compare.cpp eval/conditions.cpp eval/experiment.cpp eval/plan.cpp eval/run_records.cpp
          eval/sample.cpp
  PUBLIC evigate::evigate PRIVATE simdjson::simdjson)

evigate_component(report
  SOURCES report/calibration.cpp report/checks.cpp report/comparison.cpp report/experiment.cpp report/html.cpp
          report/plain.cpp report/run_report.cpp
  PUBLIC evigate::io)
evigate_embed(evigate_report report_script report/report.js)
evigate_embed(evigate_report report_style report/report.css)

evigate_component(server SOURCES server/index_api.cpp server/index_query.cpp server/server.cpp
  PUBLIC evigate::evigate PRIVATE PkgConfig::httplib PkgConfig::re2)
evigate_embed(evigate_server openapi server/openapi.json)
foreach(name case config result)
  evigate_embed(evigate_server ${name}_schema ../docs/schemas/${name}.json)
endforeach()

add_library(evigate_c SHARED capi/capi.cpp)
add_library(evigate::c ALIAS evigate_c)
set_target_properties(evigate_c PROPERTIES OUTPUT_NAME evigate EXPORT_NAME c LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT SKBUILD)  # A wheel cannot hold links.
  set_target_properties(evigate_c PROPERTIES SOVERSION 0)
endif()
target_include_directories(evigate_c PUBLIC ${public_headers})
target_link_libraries(evigate_c PRIVATE evigate::evigate)
target_link_options(evigate_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map)
evigate_build_inside(evigate_c)

find_package(CLI11 REQUIRED)
add_executable(evigate_cli cli/evaluate.cpp cli/index.cpp cli/starter.cpp cli/overrides.cpp cli/trigger.cpp cli/receipt_compare.cpp cli/receipt_refs.cpp cli/receipt_store.cpp cli/serve.cpp cli/check.cpp cli/judge_tools.cpp cli/knowledge.cpp cli/main.cpp
                           cli/progress.cpp cli/session.cpp)
set_target_properties(evigate_cli PROPERTIES OUTPUT_NAME evigate)
target_link_libraries(evigate_cli PRIVATE evigate::eval evigate::report evigate::server CLI11::CLI11)
evigate_build_inside(evigate_cli)
evigate_embed(evigate_cli starter_config cli/starter/evigate.yaml)
evigate_embed(evigate_cli starter_fixture cli/starter/fixture.yaml)
