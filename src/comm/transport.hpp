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
      Process& process = *transport.m_process;
      if (process.depth++ == 0 && process.observer) process.observer(true);
    }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() {
      Process& process = *m_transport.m_process;
      if (--process.depth == 0 && process.observer) process.observer(false);
    }

   private:
    Transport& m_transport;
  };

  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// The result joins the ranks that name the same group, in the order of their places.
  virtual std::shared_ptr<Transport> split(int group, int place) = 0;
  /// A Fortran library knows these ranks by this number.
  virtual int fortran_handle() const = 0;
  /// The result is the name and version of the library that carries the data.
  virtual std::string library() const = 0;
  /// The result is true if the library says that it takes a GPU's memory. Some say so of how they were built,
  /// whatever they do now.
  virtual bool claims_device_memory() const = 0;
  /// This process sends the bytes to itself. The result is false if the library fails, even by a segmentation
  /// fault.
  virtual bool sends_to_itself(std::span<const std::byte> from, std::span<std::byte> to) = 0;

  /// The result is true if the arrays below may be in a GPU's memory.
  bool takes_device_memory() const { return m_process->takes_device_memory; }
  void give_device_memory(bool directly) { m_process->takes_device_memory = directly; }

  // The sums replace the values. Every rank gets the same bits.
  virtual void sum(std::span<double> values) = 0;
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<std::int64_t> values) = 0;
  /// Each value becomes the largest on any rank. A NaN may be lost.
  virtual void keep_largest(std::span<double> values) = 0;
  /// Every rank receives the bytes of rank 0.
  virtual void broadcast(std::span<std::byte> bytes) = 0;
  /// Rank r holds rows first_rows[r] to first_rows[r + 1] of the array. Afterwards each holds all.
  virtual void allgather(std::span<std::byte> rows, std::size_t row_bytes,
                         std::span<const std::int64_t> first_rows) = 0;

  /// A Portions cuts an array among the ranks. Rank r's items run from firsts[r] up to firsts[r + 1].
  struct Portions {
    std::byte* items;
    std::span<const std::int64_t> firsts;
  };
  /// Each rank sends every rank its portion of one array, and receives into its portion of the other.
  virtual void all_to_all(Portions sent, Portions received, std::size_t item_bytes) = 0;

  /// Each message passes between a pair of ranks. Its bytes must be left alone until `finish_messages`
  /// returns.
  virtual void start_messages(std::span<const Message> sends, std::span<const Message> receives) = 0;
  virtual void finish_messages() = 0;

  /// A rank that cannot go on calls `fail`, wherever the others are. Of all the ranks that do so, one is told
  /// to `explain`. The function returns if every rank has called it, and otherwise ends them all with
  /// `status`.
  virtual void fail(int status, const std::function<void()>& explain) = 0;

  /// `observe` replaces the observer, and returns the previous one.
  Observer observe(Observer observer) { return std::exchange(m_process->observer, std::move(observer)); }

  /// The count is of all that this process has sent to others, here or in a group that was split from here.
  double bytes_sent() const { return m_process->bytes_sent; }

  /// The result is host memory for data on its way to or from a device. It is valid until the next call.
  std::span<std::byte> staging(std::size_t bytes) {
    if (m_process->staging.size() < bytes) m_process->staging.resize(bytes);
    return {m_process->staging.data(), bytes};
  }

 protected:
  void count_sent(double bytes) { m_process->bytes_sent += bytes; }
  void share_process_with(const Transport& whole) { m_process = whole.m_process; }

 private:
  /// A transport has this in common with those that are split from it.
  struct Process {
    Observer observer;
    int depth = 0;
    bool takes_device_memory = false;
    std::vector<std::byte> staging;
    double bytes_sent = 0;
  };
  std::shared_ptr<Process> m_process = std::make_shared<Process>();
};

// MPI chooses how to carry out a collective, so each counts what a rank would send in a ring, the least
// possible.

/// A rank sends this much to gather or to broadcast an array.
inline double bytes_to_spread(double array_bytes, int ranks) { return array_bytes * (ranks - 1) / ranks; }
inline double bytes_to_sum(double array_bytes, int ranks) { return 2 * bytes_to_spread(array_bytes, ranks); }

/// The process joins the ranks that a launcher such as mpirun or srun started with it, for as long as a
/// result of this function lives. Once it has left, it cannot join again. The result is empty without a
/// launcher or without MPI.
std::shared_ptr<Transport> join_ranks();

// These do nothing with an empty transport.

/// The result holds the values of all ranks, rank after rank. Ranks may give different numbers of them.
std::vector<double> values_of_ranks(Transport* transport, std::span<const double> own);
std::vector<std::string> texts_of_ranks(Transport* transport, const std::string& own);
/// Rank 0 gets the values of all ranks, rank after rank, and the others get none.
std::vector<double> values_on_first_rank(Transport* transport, std::vector<double> own);
/// Each value becomes its sum over the ranks.
void add_up_ranks(Transport* transport, std::span<double> values);
/// These return the largest or the least of the ranks' values, or NaN if any of them is.
double largest_of_ranks(Transport* transport, double own);
double least_of_ranks(Transport* transport, double own);
double total_of_ranks(Transport* transport, double own);
/// A rank is to send each rank the items that `first_sent` marks off, as in Transport::Portions. The result
/// marks off those that it will receive.
std::vector<std::int64_t> first_received(Transport* transport, const std::vector<std::int64_t>& first_sent);
/// The call returns once every rank has made it.
void wait_for_ranks(Transport* transport);

}  // namespace miniapp
