#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <array>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <thread>

#include "comm/launcher.hpp"
#include "comm/rehearsal.hpp"
#include "comm/transport.hpp"
#include "core/require.hpp"
#include "miniapp/mpi_transport.hpp"

namespace miniapp {

namespace {

using namespace std::chrono_literals;

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(status, cause.data(), &length);
  throw ResourceError(text("MPI: ", cause.data()));
}

/// The result is false if the call touched memory that the host cannot, and so was cut short.
bool survives_bad_addresses(const std::function<void()>& call) {
  static sigjmp_buf start;
  struct sigaction escape{}, on_segv{}, on_bus{};
  escape.sa_handler = [](int) { siglongjmp(start, 1); };
  sigaction(SIGSEGV, &escape, &on_segv);
  sigaction(SIGBUS, &escape, &on_bus);
  volatile bool survived = false;
  if (sigsetjmp(start, 1) == 0) {
    call();
    survived = true;
  }
  sigaction(SIGSEGV, &on_segv, nullptr);
  sigaction(SIGBUS, &on_bus, nullptr);
  return survived;
}

/// `in_pieces` calls act(first, count) on pieces that are short enough for MPI's counts.
template <class T, class Act>
void in_pieces(std::span<T> values, const Act& act) {
  if (Rehearsal::is_on()) return;
  constexpr std::size_t most_bytes = std::size_t{1} << 30U;
  constexpr std::size_t longest = most_bytes / sizeof(T);
  for (std::size_t first = 0; first < values.size(); first += longest)
    check(act(values.data() + first, static_cast<int>(std::min(longest, values.size() - first))));
}

/// MPI takes the ranks' portions of an array in this form.
struct Counts {
  Counts(std::span<const std::int64_t> first_items, std::size_t units_per_item) {
    const auto units = [&](std::int64_t items) { return static_cast<std::int64_t>(items * units_per_item); };
    if (units(first_items.back()) > std::numeric_limits<int>::max())
      throw ResourceError("an exchange between ranks is too long for MPI's counts; use more ranks");
    for (std::size_t rank = 0; rank + 1 < first_items.size(); ++rank) {
      firsts.push_back(static_cast<int>(units(first_items[rank])));
      counts.push_back(static_cast<int>(units(first_items[rank + 1] - first_items[rank])));
    }
  }

  std::vector<int> firsts, counts;
};

/// MPI runs for as long as a Session lives.
struct Session {
  Session() {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    check(MPI_Comm_dup(MPI_COMM_WORLD, &failures));
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { MPI_Finalize(); }

  MPI_Comm failures = MPI_COMM_NULL;  ///< It carries only the notices of ranks that cannot go on.
};

MPI_Comm copy_of(MPI_Comm ranks) {
  MPI_Comm copy = MPI_COMM_NULL;
  check(MPI_Comm_dup(ranks, &copy));
  return copy;
}

class MpiTransport final : public Transport {
 public:
  /// The transport owns the communicator. It has no session if a user's program started MPI.
  MpiTransport(MPI_Comm ranks, std::shared_ptr<Session> session)
      : m_session(std::move(session)), m_ranks(ranks) {
    MPI_Comm_set_errhandler(ranks, MPI_ERRORS_RETURN);
    MPI_Comm_rank(ranks, &m_rank);
    MPI_Comm_size(ranks, &m_size);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0) MPI_Comm_free(&m_ranks);
  }

  int rank() const override { return m_rank; }
  int size() const override { return m_size; }

  std::shared_ptr<Transport> split(int group, int place) override {
    MPI_Comm some = MPI_COMM_NULL;
    check(MPI_Comm_split(m_ranks, group, place, &some));
    const auto transport = std::make_shared<MpiTransport>(some, m_session);
    transport->share_process_with(*this);
    return transport;
  }

  int fortran_handle() const override { return MPI_Comm_c2f(m_ranks); }

  bool claims_device_memory() const override {
#ifdef MINIAPP_MPI_DEVICE_QUERY
    return MINIAPP_MPI_DEVICE_QUERY() == 1;
#else
    const char* const enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
    return enabled != nullptr && std::string_view(enabled) == "1";
#endif
  }

  bool sends_to_itself(std::span<const std::byte> from, std::span<std::byte> to) override {
    // A fault leaves a message half sent, so it has a communicator of its own, which is then abandoned.
    MPI_Comm own = copy_of(MPI_COMM_SELF);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    int status = MPI_SUCCESS;
    const bool survived = survives_bad_addresses([&] {
      status = MPI_Sendrecv(from.data(), static_cast<int>(from.size()), MPI_BYTE, 0, 0, to.data(),
                            static_cast<int>(to.size()), MPI_BYTE, 0, 0, own, MPI_STATUS_IGNORE);
    });
    return survived && status == MPI_SUCCESS && MPI_Comm_free(&own) == MPI_SUCCESS;
  }

  std::string library() const override {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
    int length = 0;
    MPI_Get_library_version(version.data(), &length);
    const std::string all = version.data();
    return all.substr(0, all.find_first_of(",\n"));
  }

  void sum(std::span<double> values) override { reduce(values, MPI_DOUBLE); }
  void sum(std::span<float> values) override { reduce(values, MPI_FLOAT); }
  void sum(std::span<std::int64_t> values) override { reduce(values, MPI_INT64_T); }
  void keep_largest(std::span<double> values) override { reduce(values, MPI_DOUBLE, MPI_MAX); }

  void broadcast(std::span<std::byte> bytes) override { broadcast_from(0, bytes); }

  void allgather(std::span<std::byte> rows, std::size_t row_bytes,
                 std::span<const std::int64_t> first_rows) override {
    const Busy busy(*this);
    const auto offset = [&](int rank) { return first_rows[rank] * row_bytes; };
    if (offset(m_size) == 0 || Rehearsal::is_on()) return;
    if (offset(m_size) > std::numeric_limits<int>::max()) {
      for (int rank = 0; rank < m_size; ++rank)
        broadcast_from(rank, rows.subspan(offset(rank), offset(rank + 1) - offset(rank)));
      return;
    }
    const Counts bytes(first_rows, row_bytes);
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, rows.data(), bytes.counts.data(), bytes.firsts.data(),
                         MPI_BYTE, m_ranks));
    count_sent(bytes_to_spread(static_cast<double>(offset(m_size)), m_size));
  }

  void all_to_all(Portions sent, Portions received, std::size_t item_bytes) override {
    if (Rehearsal::is_on()) return;
    const Busy busy(*this);
    const Counts out(sent.firsts, 1), in(received.firsts, 1);
    MPI_Datatype item = MPI_DATATYPE_NULL;
    check(MPI_Type_contiguous(static_cast<int>(item_bytes), MPI_BYTE, &item));
    check(MPI_Type_commit(&item));
    const int status = MPI_Alltoallv(sent.items, out.counts.data(), out.firsts.data(), item, received.items,
                                     in.counts.data(), in.firsts.data(), item, m_ranks);
    MPI_Type_free(&item);
    check(status);
    count_sent(
        static_cast<double>((sent.firsts.back() - sent.firsts.front() - out.counts[m_rank]) * item_bytes));
  }

  void start_messages(std::span<const Message> sends, std::span<const Message> receives) override {
    const Busy busy(*this);
    const auto start = [&](const Message& message, const auto& function) {
      in_pieces(message.bytes, [&](std::byte* first, int count) {
        return function(first, count, MPI_BYTE, message.rank, message.tag, m_ranks,
                        &m_requests.emplace_back());
      });
    };
    for (const Message& message : receives) start(message, MPI_Irecv);
    for (const Message& message : sends) {
      start(message, MPI_Isend);
      count_sent(static_cast<double>(message.bytes.size()));
    }
  }

  void finish_messages() override {
    const Busy busy(*this);
    check(MPI_Waitall(static_cast<int>(m_requests.size()), m_requests.data(), MPI_STATUSES_IGNORE));
    m_requests.clear();
  }

  // A failing rank tells all the others, and says whether it had already heard of a failure. After a second
  // of listening, the lowest rank that had not is the one to explain.
  void fail(int status, const std::function<void()>& explain) override {
    static constexpr auto poll_interval = 1ms;
    constexpr auto wait_for_earlier_failures = 10ms;
    constexpr auto wait_for_other_failures = 1s;
    constexpr auto wait_for_abort = 10s;
    constexpr auto wait_for_explanation = 1s;
    enum Tag { first, later };
    MPI_Comm failures = m_session->failures;
    int heard = 0;
    int speaker = m_size;
    const auto listen = [&] {
      int found = 0;
      MPI_Status notice;
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, failures, &found, &notice);
      if (found == 0) return false;
      MPI_Recv(nullptr, 0, MPI_BYTE, notice.MPI_SOURCE, notice.MPI_TAG, failures, MPI_STATUS_IGNORE);
      if (notice.MPI_TAG == first) speaker = std::min(speaker, notice.MPI_SOURCE);
      ++heard;
      return true;
    };
    const auto listen_for = [&](std::chrono::milliseconds time) {
      const auto end = std::chrono::steady_clock::now() + time;
      while (heard < m_size && std::chrono::steady_clock::now() < end) {
        if (!listen()) std::this_thread::sleep_for(poll_interval);
      }
    };

    listen_for(wait_for_earlier_failures);
    const Tag tag = heard == 0 ? first : later;
    std::vector<MPI_Request> notices(m_size);
    for (int rank = 0; rank < m_size; ++rank)
      MPI_Isend(nullptr, 0, MPI_BYTE, rank, tag, failures, &notices[rank]);
    listen_for(wait_for_other_failures);
    if (speaker == m_rank) {
      explain();
    } else {
      listen_for(wait_for_abort);  // The speaker ends this rank sooner.
    }
    if (heard < m_size || !m_requests.empty()) {
      if (speaker != m_rank) std::this_thread::sleep_for(wait_for_explanation);
      MPI_Abort(MPI_COMM_WORLD, status);
    }
    MPI_Waitall(m_size, notices.data(), MPI_STATUSES_IGNORE);
    MPI_Barrier(failures);
  }

 private:
  template <class T>
  void reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation = MPI_SUM) {
    const Busy busy(*this);
    in_pieces(values, [&](T* first, int count) {
      return MPI_Allreduce(MPI_IN_PLACE, first, count, type, operation, m_ranks);
    });
    count_sent(bytes_to_sum(static_cast<double>(values.size_bytes()), m_size));
  }

  void broadcast_from(int rank, std::span<std::byte> bytes) {
    const Busy busy(*this);
    in_pieces(bytes,
              [&](std::byte* first, int count) { return MPI_Bcast(first, count, MPI_BYTE, rank, m_ranks); });
    count_sent(bytes_to_spread(static_cast<double>(bytes.size()), m_size));
  }

  std::shared_ptr<Session> m_session;
  MPI_Comm m_ranks;
  int m_rank = 0;
  int m_size = 1;
  std::vector<MPI_Request> m_requests;
};

}  // namespace

std::shared_ptr<Transport> join_ranks() {
  static std::weak_ptr<Transport> joined;
  std::shared_ptr<Transport> transport = joined.lock();
  if (transport || !may_have_other_ranks()) return transport;
  const auto session = std::make_shared<Session>();
  joined = transport = std::make_shared<MpiTransport>(copy_of(MPI_COMM_WORLD), session);
  return transport;
}

std::shared_ptr<Transport> transport_over(MPI_Comm ranks, bool device_buffers) {
  const auto transport = std::make_shared<MpiTransport>(copy_of(ranks), nullptr);
  transport->give_device_memory(device_buffers);
  return transport;
}

}  // namespace miniapp
