/* Checks each line of standard input as a case, and prints its result.
 * Usage: evigate_c_example [CONFIG] < cases.jsonl */
#include <evigate/evigate.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  evigate_pipeline* pipeline = NULL;
  char* text = NULL;
  evigate_status worst = argc > 1 ? evigate_open_file(argv[1], &pipeline, &text) : evigate_open(NULL, &pipeline, &text);
  if (worst != EVIGATE_OK) {
    fprintf(stderr, "%s\n", text != NULL ? text : "out of memory");
    evigate_free(text);
    return (int)worst;
  }
  char* line = NULL;
  size_t capacity = 0;
  for (ssize_t size = 0; (size = getline(&line, &capacity, stdin)) > 0;) {
    const evigate_status status = evigate_check(pipeline, line, (size_t)size, EVIGATE_OPERATOR, 0, &text);
    if (status > worst) worst = status;
    puts(text != NULL ? text : "{}");
    fflush(stdout);
    evigate_free(text);
  }
  free(line);
  evigate_close(pipeline);
  return (int)worst;
}
