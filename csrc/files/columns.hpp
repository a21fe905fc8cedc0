// Gathers a stream of record batches into whole columns, with no Python object for any cell.
#pragma once

#include <cstdint>
#include <vector>

#include "core/buffer.hpp"
#include "core/monitor.hpp"
#include "files/arrow.hpp"
#include "files/interner.hpp"

namespace rlfast {

struct Column {
  Interner* interner = nullptr;  // for a column of text; null for one of float64
  // While every text is an integer in its one plain spelling, `labels` holds those integers.
  // From the first that is not, it holds the interner's codes for all rows.
  bool is_integer = true;
  Buffer<std::int64_t> labels;  // a null counts as empty text
  Buffer<double> numbers;       // a null counts as NaN
};

// Appends the stream's rows to the columns. Throws runtime_error if the stream fails.
void gather(arrow::Stream& stream, std::vector<Column>& columns, std::int64_t max_rows,
            Monitor& monitor);

}  // namespace rlfast
