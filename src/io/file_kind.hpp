#pragma once

// A run may replace what an earlier run wrote for the same purpose, and nothing else.

#include <string>

namespace miniapp::io {

enum class FileKind { report, results, trajectory, tuning_cache };

/// The check throws InputError if writing that kind there would destroy a file that holds something else, or
/// one that cannot be read. An empty file and a stream have nothing to lose.
void require_replaceable(const std::string& file, FileKind kind);

}  // namespace miniapp::io
