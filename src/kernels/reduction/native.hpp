#pragma once

#include "kernels/reduction/detail/job.hpp"

namespace miniapp::reduction {

/// `reduce_native` launches the native variant. A back end's folder defines it for the pairs that the plan
/// uses: Add<SumOf<T>> with int, float, double or FixedPoint, and Or with int or std::uint8_t.
template <class Op, class T>
void reduce_native(const Workspace& work, const Table<T>& table, Result<Op> result);

}  // namespace miniapp::reduction
