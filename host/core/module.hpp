// Optional modules, such as "cuda": shared objects that are loaded on demand.
#pragma once

#include <filesystem>
#include <string_view>

namespace bochner {

/// The path of the shared library or executable that contains this code.
const std::filesystem::path& get_binary_path();

/// Searches the directory of get_binary_path() and, for an installed command, the library
/// directory. Returns an empty path if the module is not there.
std::filesystem::path find_module_path(std::string_view name);

/// Loads the module and returns its function bochner_NAME_module. On failure, returns null and
/// dlerror() gives the cause.
void* load_module_entry(const std::filesystem::path& path, std::string_view name);

}  // namespace bochner
