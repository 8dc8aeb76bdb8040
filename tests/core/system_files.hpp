// Mock proc and sys trees.
#pragma once

#include <map>
#include <string>

#include "io/scratch.hpp"

namespace bochner::test {

/// File contents by relative path.
using SystemFiles = std::map<std::string, std::string>;

inline void write_system_files(Scratch& root, const SystemFiles& files) {
  for (const auto& [name, content] : files) {
    create_directories(root.path(name).parent_path());
    root.write(name, content);
  }
}

}  // namespace bochner::test
