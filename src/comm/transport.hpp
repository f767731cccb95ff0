#pragma once

// Ranks communicate through this interface in code that is compiled without Kokkos. Device arrays go through
// comm/collectives.hpp.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace miniapp {

/// Every rank must make the same calls in the same order, from one thread.
class Transport {
 public:
  struct Message {
    int rank;
    int tag;
    std::span<std::byte> bytes;
  };

  /// An observer is told when this rank starts to communicate, and when it stops. Waiting for the others
  /// counts.
  using Observer = std::function<void(bool busy)>;

  /// This guard marks the transport as busy for as long as it lives. Nested guards count once.
  class Busy {
   public:
    explicit Busy(Transport& transport) : m_transport(transport) {
      if (transport.m_depth++ == 0 && transport.m_observer) transport.m_observer(true);
    }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() {
      if (--m_transport.m_depth == 0 && m_transport.m_observer) m_transport.m_observer(false);
    }

   private:
    Transport& m_transport;
  };

  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// The result is the name and version of the library that carries the data.
  virtual std::string library() const = 0;
  /// The result is true if the library says that it takes a GPU's memory. Some say so of how they were built,
  /// whatever they do now.
  virtual bool claims_device_memory() const = 0;
  /// This process sends the bytes to itself. The result is false if the library fails, even by a segmentation
  /// fault.
  virtual bool sends_to_itself(std::span<const std::byte> from, std::span<std::byte> to) = 0;

  /// The result is true if the arrays below may be in a GPU's memory.
  bool takes_device_memory() const { return m_takes_device_memory; }
  void give_device_memory(bool directly) { m_takes_device_memory = directly; }

  // The sums replace the values. Every rank gets the same bits.
  virtual void sum(std::span<double> values) = 0;
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<std::int64_t> values) = 0;
  /// Every rank receives the bytes of rank 0.
  virtual void broadcast(std::span<std::byte> bytes) = 0;
  /// Rank r holds rows first_rows[r] to first_rows[r + 1] of the array. Afterwards each holds all.
  virtual void allgather(std::span<std::byte> rows, std::size_t row_bytes,
                         std::span<const std::int64_t> first_rows) = 0;

  /// Each message passes between a pair of ranks. Its bytes must be left alone until `finish_messages`
  /// returns.
  virtual void start_messages(std::span<const Message> sends, std::span<const Message> receives) = 0;
  virtual void finish_messages() = 0;

  /// A rank that cannot go on calls `fail`, wherever the others are. Of all the ranks that do so, one is told
  /// to `explain`. The function returns if every rank has called it, and otherwise ends them all with
  /// `status`.
  virtual void fail(int status, const std::function<void()>& explain) = 0;

  /// `observe` replaces the observer, and returns the previous one.
  Observer observe(Observer observer) { return std::exchange(m_observer, std::move(observer)); }

  /// The result is host memory for data on its way to or from a device. It is valid until the next call.
  std::span<std::byte> staging(std::size_t bytes) {
    if (m_staging.size() < bytes) m_staging.resize(bytes);
    return {m_staging.data(), bytes};
  }

 private:
  Observer m_observer;
  int m_depth = 0;
  bool m_takes_device_memory = false;
  std::vector<std::byte> m_staging;
};

/// The process joins the ranks that a launcher such as mpirun or srun started with it, for as long as a
/// result of this function lives. Once it has left, it cannot join again. The result is empty without a
/// launcher or without MPI.
std::shared_ptr<Transport> join_ranks();

// These do nothing with an empty transport.

/// The result holds the values of all ranks, rank after rank. Ranks may give different numbers of them.
std::vector<double> values_of_ranks(Transport* transport, std::span<const double> own);
std::vector<std::string> texts_of_ranks(Transport* transport, const std::string& own);
/// These return the largest or the least of the ranks' values, or NaN if any of them is.
double largest_of_ranks(Transport* transport, double own);
double least_of_ranks(Transport* transport, double own);
double total_of_ranks(Transport* transport, double own);
/// The call returns once every rank has made it.
void wait_for_ranks(Transport* transport);

}  // namespace miniapp
