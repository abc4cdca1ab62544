#pragma once

#include "cli/options.hpp"

namespace evigate::cli {

class Session;

/// A command ends early by throwing a Failure.
using Command = void (*)(const Options&, Session&);

/// Gives the exit code.
int run_command(Command command, const Options& options);

void check(const Options& options, Session& session);
void compare(const Options& options, Session& session);
void calibrate(const Options& options, Session& session);
void experiment(const Options& options, Session& session);
void init(const Options& options, Session& session);
void schema(const Options& options, Session& session);
void pack(const Options& options, Session& session);
void compile(const Options& options, Session& session);
void prompt(const Options& options, Session& session);
void assess(const Options& options, Session& session);
void prepare(const Options& options, Session& session);
void index_build(const Options& options, Session& session);
void index_count(const Options& options, Session& session);
void index_verify(const Options& options, Session& session);
void index_passages(const Options& options, Session& session);
void trigger(const Options& options, Session& session);
void answer(const Options& options, Session& session);
void serve(const Options& options, Session& session);
void receipt_verify(const Options& options, Session& session);
void receipt_expire(const Options& options, Session& session);
void receipt_list(const Options& options, Session& session);
void receipt_show(const Options& options, Session& session);
void receipt_checkpoint(const Options& options, Session& session);
void receipt_key(const Options& options, Session& session);
void receipt_diff(const Options& options, Session& session);
void receipt_replay(const Options& options, Session& session);

}  // namespace evigate::cli
