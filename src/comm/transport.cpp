#include "comm/transport.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace miniapp {

namespace {

/// The result holds every rank's items, and the index at which each rank's begin.
template <class T>
std::pair<std::vector<T>, std::vector<std::int64_t>> joined(Transport* transport, std::span<const T> own) {
  if (!transport) return {{own.begin(), own.end()}, {0, std::ssize(own)}};
  std::vector<std::int64_t> firsts(transport->size() + 1);
  firsts[transport->rank() + 1] = std::ssize(own);
  transport->sum(firsts);
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  std::vector<T> all(firsts.back());
  std::ranges::copy(own, all.begin() + firsts[transport->rank()]);
  transport->allgather(std::as_writable_bytes(std::span(all)), sizeof(T), firsts);
  return {all, firsts};
}

}  // namespace

std::vector<double> values_of_ranks(Transport* transport, std::span<const double> own) {
  return joined(transport, own).first;
}

std::vector<std::string> texts_of_ranks(Transport* transport, const std::string& own) {
  const auto [letters, firsts] = joined<char>(transport, own);
  std::vector<std::string> texts;
  for (std::size_t rank = 0; rank + 1 < firsts.size(); ++rank)
    texts.emplace_back(letters.begin() + firsts[rank], letters.begin() + firsts[rank + 1]);
  return texts;
}

std::vector<double> values_on_first_rank(Transport* transport, std::vector<double> own) {
  if (!transport) return own;
  std::vector<std::int64_t> first_sent(transport->size() + 1, std::ssize(own));
  first_sent.front() = 0;
  const std::vector<std::int64_t> firsts = first_received(transport, first_sent);
  std::vector<double> all(firsts.back());
  transport->all_to_all({reinterpret_cast<std::byte*>(own.data()), first_sent},
                        {reinterpret_cast<std::byte*>(all.data()), firsts}, sizeof(double));
  return all;
}

void add_up_ranks(Transport* transport, std::span<double> values) {
  if (transport) transport->sum(values);
}

double largest_of_ranks(Transport* transport, double own) {
  if (!transport) return own;
  // MPI's own maximum may drop a NaN.
  std::vector<double> all(transport->size());
  all[transport->rank()] = own;
  transport->sum(all);
  const auto nan = std::ranges::find_if(all, [](double value) { return std::isnan(value); });
  return nan != all.end() ? *nan : std::ranges::max(all);
}

double least_of_ranks(Transport* transport, double own) { return -largest_of_ranks(transport, -own); }

double total_of_ranks(Transport* transport, double own) {
  add_up_ranks(transport, {&own, 1});
  return own;
}

std::vector<std::int64_t> first_received(Transport* transport, const std::vector<std::int64_t>& first_sent) {
  if (!transport) return first_sent;
  std::vector<std::int64_t> counts(first_sent.size()), firsts(first_sent.size()), one_each(first_sent.size());
  std::adjacent_difference(first_sent.begin(), first_sent.end(), counts.begin());
  std::iota(one_each.begin(), one_each.end(), 0);
  transport->all_to_all({reinterpret_cast<std::byte*>(&counts[1]), one_each},
                        {reinterpret_cast<std::byte*>(&firsts[1]), one_each}, sizeof(std::int64_t));
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  return firsts;
}

void wait_for_ranks(Transport* transport) {
  std::int64_t present = 1;
  if (transport) transport->sum(std::span(&present, 1));
}

}  // namespace miniapp
