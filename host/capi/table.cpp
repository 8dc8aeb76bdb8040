#include <fmt/format.h>

#include "bochner/error.hpp"
#include "handles.hpp"

using namespace bochner;
using namespace bochner::capi;

int bochner_table_shape(const bochner_table* table, int64_t* rows, int64_t* columns) {
  return call_guarded([&] {
    *require_non_null(rows, "rows") =
        std::ssize(require_non_null(table, "the table")->columns[0].values);
    *require_non_null(columns, "columns") = std::ssize(table->columns);
  });
}

int bochner_table_column(const bochner_table* table, const char* name, const double** values) {
  return call_guarded([&] {
    *require_non_null(values, "values") = nullptr;
    const std::string_view column_name = require_non_null(name, "name");
    for (const bochner_table::Column& column : require_non_null(table, "the table")->columns) {
      if (column.name == column_name) {
        *values = column.values.data();
        return;
      }
    }
    throw InputError(fmt::format("the table has no column {:?}", column_name));
  });
}

int bochner_table_column_at(const bochner_table* table, int64_t index, const char** name,
                            const double** values) {
  return call_guarded([&] {
    *require_non_null(name, "name") = nullptr;
    *require_non_null(values, "values") = nullptr;
    const auto& columns = require_non_null(table, "the table")->columns;
    if (index < 0 || index >= std::ssize(columns)) {
      throw InputError(fmt::format("the table has only {} columns", columns.size()));
    }
    *name = columns[index].name.c_str();
    *values = columns[index].values.data();
  });
}

void bochner_table_destroy(bochner_table* table) { delete table; }
