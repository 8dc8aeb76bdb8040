// Argument checks and exception translation for the C functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "bochner/bochner.h"

namespace bochner::capi {

/// Keeps the message for bochner_last_error, and returns the code.
int set_last_error(int code, const char* message) noexcept;
/// Likewise for the exception that is being handled.
int translate_exception() noexcept;

template <class Action>
int call_guarded(const Action& action) noexcept {
  try {
    action();
    return BOCHNER_OK;
  } catch (...) {
    return translate_exception();
  }
}

[[noreturn]] void throw_null_argument(const char* name);

/// Throws InputError for null.
template <class T>
T* require_non_null(T* pointer, const char* name) {
  if (pointer == nullptr) {
    throw_null_argument(name);
  }
  return pointer;
}

/// Throws InputError unless the count is from 0 to the largest int.
std::size_t check_count(std::int64_t count, const char* name);

/// Stores a new handle that holds what `make` returns, or else null.
template <class Handle, class Make>
int create_result(Handle** handle, const Make& make) noexcept {
  return call_guarded([&] {
    *require_non_null(handle, "the result pointer") = nullptr;
    *handle = new Handle(make());  // NOLINT(bugprone-unhandled-exception-at-new): guarded.
  });
}

/// For bochner_text_destroy to free.
char* allocate_text(std::string_view content);

template <class Make>
int create_result(char** text, const Make& make) noexcept {
  return call_guarded([&] {
    *require_non_null(text, "the text pointer") = nullptr;
    *text = allocate_text(make());
  });
}

}  // namespace bochner::capi
