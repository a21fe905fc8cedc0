// A list of numbers that only grows. It uses realloc, which moves large blocks without copying
// them or touching new pages; for a log of millions that is a good part of a run's time.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

namespace rlfast {

template <class T>
class Growing {
 public:
  using value_type = T;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const T* data() const { return values_.get(); }

  void push_back(T value) {
    if (size_ == capacity_) [[unlikely]] {
      grow();
    }
    values_[size_++] = value;
  }

 private:
  struct Free {
    void operator()(T* values) const { std::free(values); }
  };

  [[gnu::noinline]] void grow() {
    const std::size_t capacity = 2 * capacity_ + 64;
    T* old = values_.release();
    T* grown = static_cast<T*>(std::realloc(old, capacity * sizeof(T)));
    values_.reset(grown != nullptr ? grown : old);
    if (grown == nullptr) throw std::bad_alloc();
    capacity_ = capacity;
  }

  std::unique_ptr<T[], Free> values_;
  std::size_t size_ = 0, capacity_ = 0;
};

}  // namespace rlfast
