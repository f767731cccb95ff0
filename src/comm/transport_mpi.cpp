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

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &m_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &m_size);
    check(MPI_Comm_dup(MPI_COMM_WORLD, &m_failures));
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override { MPI_Finalize(); }

  int rank() const override { return m_rank; }
  int size() const override { return m_size; }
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
    MPI_Comm own = MPI_COMM_NULL;
    check(MPI_Comm_dup(MPI_COMM_SELF, &own));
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

  void sum(std::span<double> values) override { add(values, MPI_DOUBLE); }
  void sum(std::span<float> values) override { add(values, MPI_FLOAT); }
  void sum(std::span<std::int64_t> values) override { add(values, MPI_INT64_T); }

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
    std::vector<int> firsts(m_size), counts(m_size);
    for (int rank = 0; rank < m_size; ++rank) {
      firsts[rank] = static_cast<int>(offset(rank));
      counts[rank] = static_cast<int>(offset(rank + 1) - offset(rank));
    }
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, rows.data(), counts.data(), firsts.data(), MPI_BYTE,
                         MPI_COMM_WORLD));
  }

  void start_messages(std::span<const Message> sends, std::span<const Message> receives) override {
    const Busy busy(*this);
    const auto start = [&](const Message& message, const auto& function) {
      in_pieces(message.bytes, [&](std::byte* first, int count) {
        return function(first, count, MPI_BYTE, message.rank, message.tag, MPI_COMM_WORLD,
                        &m_requests.emplace_back());
      });
    };
    for (const Message& message : receives) start(message, MPI_Irecv);
    for (const Message& message : sends) start(message, MPI_Isend);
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
    int heard = 0;
    int speaker = m_size;
    const auto listen = [&] {
      int found = 0;
      MPI_Status notice;
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, m_failures, &found, &notice);
      if (found == 0) return false;
      MPI_Recv(nullptr, 0, MPI_BYTE, notice.MPI_SOURCE, notice.MPI_TAG, m_failures, MPI_STATUS_IGNORE);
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
      MPI_Isend(nullptr, 0, MPI_BYTE, rank, tag, m_failures, &notices[rank]);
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
    MPI_Barrier(m_failures);
  }

 private:
  template <class T>
  void add(std::span<T> values, MPI_Datatype type) {
    const Busy busy(*this);
    in_pieces(values, [&](T* first, int count) {
      return MPI_Allreduce(MPI_IN_PLACE, first, count, type, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  void broadcast_from(int rank, std::span<std::byte> bytes) {
    const Busy busy(*this);
    in_pieces(bytes, [&](std::byte* first, int count) {
      return MPI_Bcast(first, count, MPI_BYTE, rank, MPI_COMM_WORLD);
    });
  }

  int m_rank = 0;
  int m_size = 1;

  MPI_Comm m_failures = MPI_COMM_NULL;
  std::vector<MPI_Request> m_requests;
};

}  // namespace

std::shared_ptr<Transport> join_ranks() {
  static std::weak_ptr<Transport> joined;
  std::shared_ptr<Transport> transport = joined.lock();
  if (!transport && may_have_other_ranks()) joined = transport = std::make_shared<MpiTransport>();
  return transport;
}

}  // namespace miniapp
