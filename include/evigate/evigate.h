/* The C API. Link `evigate::c`, or -levigate. All text is UTF-8, and results are the JSON that
 * `evigate check --format jsonl` prints. No call throws, or writes to a standard stream.
 *
 * A call that takes `char** out` always sets it: to JSON or to a message, as it says, or to NULL if
 * there is nothing to say or no memory. Free it with evigate_free. */
#ifndef EVIGATE_EVIGATE_H_
#define EVIGATE_EVIGATE_H_

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct evigate_pipeline evigate_pipeline;
typedef struct evigate_stream evigate_stream;

/* The command line's exit codes. */
typedef enum evigate_status {
  EVIGATE_OK = 0,      /* For a check: the answer may ship. */
  EVIGATE_REFUSED = 1, /* A gate said no, or could not verify. */
  EVIGATE_BAD_INPUT = 2,
  EVIGATE_FAILED = 3 /* A model, server or disk failed. */
} evigate_status;

typedef enum evigate_view { EVIGATE_OPERATOR = 0, EVIGATE_END_USER = 1 } evigate_view;

const char* evigate_version(void);
void evigate_free(char* text);

/* From a configuration as JSON or YAML text (NULL for the defaults), or from its file. The model is
 * loaded now. On failure `*pipeline` is NULL and `*out` is a message. */
evigate_status evigate_open(const char* config, evigate_pipeline** pipeline, char** out);
evigate_status evigate_open_file(const char* path, evigate_pipeline** pipeline, char** out);
/* Not while a call is using it. Its streams stay good. */
void evigate_close(evigate_pipeline* pipeline);

/* Checks one case. `*out` is its result, whatever the status. Safe from many threads.
 * A `deadline_ms` of 0 leaves only the configured one. */
evigate_status evigate_check(const evigate_pipeline* pipeline, const char* json, size_t size, evigate_view view,
                             unsigned deadline_ms, char** out);

/* For a case whose answer is still to come. On failure `*out` is a message. A stream is for one thread at a time. */
evigate_status evigate_stream_open(const evigate_pipeline* pipeline, const char* json, size_t size, evigate_view view,
                                   evigate_stream** stream, char** out);
/* The bytes may end inside a character. `*out` is {"sentences": [{"start", "end", "text", "result"}, ...]}.
 * The status is EVIGATE_OK only if each of them may be shown. */
evigate_status evigate_stream_feed(evigate_stream* stream, const char* bytes, size_t size, char** out);
/* `*out` is {"sentences": [...], "result": {...}}, and the status is the whole answer's. */
evigate_status evigate_stream_finish(evigate_stream* stream, char** out);
void evigate_stream_close(evigate_stream* stream);

#ifdef __cplusplus
}
#endif

#endif
