#include "boundary.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>
#include <new>

#include "bochner/error.hpp"

namespace bochner::capi {
namespace {

/// Of a fixed size, so that reporting cannot itself run out of memory.
thread_local std::array<char, 2048> last_error{};

}  // namespace

int set_last_error(int code, const char* message) noexcept {
  last_error[std::string_view(message).copy(last_error.data(), last_error.size() - 1)] = '\0';
  return code;
}

int translate_exception() noexcept {
  try {
    throw;
  } catch (const InputError& error) {
    return set_last_error(BOCHNER_ERROR_INPUT, error.what());
  } catch (const DeviceError& error) {
    return set_last_error(BOCHNER_ERROR_DEVICE, error.what());
  } catch (const MemoryError& error) {
    return set_last_error(BOCHNER_ERROR_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return set_last_error(BOCHNER_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return set_last_error(BOCHNER_ERROR_OTHER, error.what());
  } catch (...) {
    return set_last_error(BOCHNER_ERROR_OTHER, "the progress function threw an exception");
  }
}

void throw_null_argument(const char* name) { throw InputError(fmt::format("{} is null", name)); }

std::size_t check_count(std::int64_t count, const char* name) {
  constexpr int max_count = std::numeric_limits<int>::max();
  if (count < 0 || count > max_count) {
    throw InputError(fmt::format("{} is {}, but must be from 0 to {}", name, count, max_count));
  }
  return static_cast<std::size_t>(count);
}

char* allocate_text(std::string_view content) {
  char* text = new char[content.size() + 1];
  text[content.copy(text, content.size())] = '\0';
  return text;
}

}  // namespace bochner::capi

const char* bochner_last_error() { return bochner::capi::last_error.data(); }

int bochner_refuse(const char* message) {
  using namespace bochner::capi;
  return call_guarded([&] { throw bochner::InputError(require_non_null(message, "message")); });
}

const char* bochner_version() { return BOCHNER_VERSION; }

// NOLINTNEXTLINE(readability-non-const-parameter): as for free.
void bochner_text_destroy(char* text) { delete[] text; }
