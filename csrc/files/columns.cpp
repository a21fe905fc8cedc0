#include "files/columns.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include "core/require.hpp"

namespace rlfast {
namespace {

bool is_null(const arrow::Array& cells, std::int64_t row) {
  const auto* bits = static_cast<const std::uint8_t*>(cells.buffers[0]);
  const auto bit = static_cast<std::uint64_t>(cells.offset + row);
  return cells.null_count != 0 && bits != nullptr && (bits[bit / 8] & (1U << (bit % 8))) == 0;
}

std::string_view text_at(const arrow::Array& cells, std::int64_t row) {
  if (is_null(cells, row)) return {};
  const auto* ends = static_cast<const std::int32_t*>(cells.buffers[1]) + cells.offset + row;
  return {static_cast<const char*>(cells.buffers[2]) + ends[0],
          static_cast<std::size_t>(ends[1] - ends[0])};
}

// The integer that prints as exactly this text: "7" has one, and "007", "+7" and "-0" have none.
std::optional<std::int64_t> plain_integer(std::string_view text) {
  constexpr std::size_t kMostDigits = 18;
  const bool is_negative = text.starts_with('-');
  const std::string_view digits = text.substr(is_negative ? 1 : 0);
  if (digits.empty() || digits.size() > kMostDigits || (digits[0] == '0' && text.size() > 1)) {
    return std::nullopt;
  }
  std::int64_t value = 0;
  for (const char digit : digits) {
    if (digit < '0' || digit > '9') return std::nullopt;
    value = 10 * value + (digit - '0');
  }
  return is_negative ? -value : value;
}

// Touching fresh memory costs as much as parsing, so columns move seldom.
template <class T>
void make_room(Buffer<T>& column, std::size_t more) {
  if (column.size() + more > column.capacity()) column.reserve(4 * (column.size() + more));
}

void append_labels(const arrow::Array& cells, Column& column) {
  make_room(column.labels, cells.length);
  std::int64_t row = 0;
  while (column.is_integer && row < cells.length) {
    if (const auto value = plain_integer(text_at(cells, row))) {
      column.labels.push_back(*value);
      ++row;
      continue;
    }
    column.is_integer = false;
    for (std::int64_t& label : column.labels) {
      const std::string text = std::to_string(label);
      column.interner->add(std::array{std::string_view(text)}, &label);
    }
  }
  std::array<std::string_view, 1024> keys;
  while (row < cells.length) {
    const std::int64_t count = std::min<std::int64_t>(keys.size(), cells.length - row);
    for (std::int64_t i = 0; i < count; ++i) keys[i] = text_at(cells, row++);
    column.labels.resize(column.labels.size() + count);
    column.interner->add(std::span(keys).first(count), &*(column.labels.end() - count));
  }
}

void append_numbers(const arrow::Array& cells, Buffer<double>& numbers) {
  const double* values = static_cast<const double*>(cells.buffers[1]) + cells.offset;
  make_room(numbers, cells.length);
  const std::size_t before = numbers.size();
  numbers.insert(numbers.end(), values, values + cells.length);
  for (std::int64_t row = 0; cells.null_count != 0 && row < cells.length; ++row) {
    if (is_null(cells, row)) numbers[before + row] = std::numeric_limits<double>::quiet_NaN();
  }
}

void check(arrow::Stream& stream, int status) {
  if (status == 0) return;
  const char* message = stream.get_last_error(&stream);
  throw std::runtime_error(message != nullptr ? message : "the reader failed");
}

}  // namespace

void gather(arrow::Stream& stream, std::vector<Column>& columns, std::int64_t max_rows,
            Monitor& monitor) {
  arrow::Owned<arrow::Schema> schema;
  check(stream, stream.get_schema(&stream, &schema));
  require(schema.n_children == std::ssize(columns), "the stream has other columns");
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string_view format = columns[i].interner != nullptr ? "u" : "g";
    require(schema.children[i]->format == format, "a column is not of text or float64");
  }
  for (std::int64_t rows = 0;;) {
    arrow::Owned<arrow::Array> batch;
    check(stream, stream.get_next(&stream, &batch));
    if (batch.release == nullptr) return;
    require(batch.offset == 0, "the batch is a slice");
    rows += batch.length;
    if (rows > max_rows) {
      throw std::length_error("the table is past the limit of " + std::to_string(max_rows) +
                              " rows");
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].interner != nullptr) {
        append_labels(*batch.children[i], columns[i]);
      } else {
        append_numbers(*batch.children[i], columns[i].numbers);
      }
    }
    if (!monitor.proceed(batch.length)) return;
  }
}

}  // namespace rlfast
