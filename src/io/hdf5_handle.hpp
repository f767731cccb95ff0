#pragma once

#include <hdf5.h>

#include <cstdlib>
#include <utility>

namespace miniapp::io {

/// A Handle owns any HDF5 identifier. It is false if the call that made it failed.
class Handle {
 public:
  explicit Handle(hid_t id) : m_id(id) {}
  Handle(Handle&& other) noexcept : m_id(std::exchange(other.m_id, H5I_INVALID_HID)) {}
  ~Handle() {
    if (m_id >= 0) H5Idec_ref(m_id);
  }

  hid_t operator*() const { return m_id; }
  explicit operator bool() const { return m_id >= 0; }
  /// The result is false if what was written to the object could not all be stored.
  bool close() { return H5Idec_ref(std::exchange(m_id, H5I_INVALID_HID)) >= 0; }

 private:
  hid_t m_id;
};

/// These access properties turn off file locks, which many parallel file systems lack. The call also stops
/// HDF5 from printing its error stacks on the terminal. It must come before any use of HDF5, which includes
/// its constants among the arguments of the same call.
inline Handle quiet_file_access() {
  H5dont_atexit();  // It would crash on a file that a full disk had kept it from closing.
  H5Eset_auto(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
  H5Pset_file_locking(*access, false, true);
#else  // These versions lack the property, and read this variable whenever they open a file.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
#endif
  return access;
}

}  // namespace miniapp::io
