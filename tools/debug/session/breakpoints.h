// One table of breakpoints for host and device code. GDB numbers them: one that it must not stop at
// is disabled there.
#pragma once

#include "tools/debug/session/debuggee.h"
#include "tools/debug/session/kernel_index.h"

namespace heddle::debug {

struct BreakpointRequest {
  std::string text;     // As the user gave it.
  std::string for_gdb;  // The location's words in -break-insert. Empty if it is the device's alone.
  std::string gdb_flags;             // Such as "-h".
  std::optional<Location> location;  // Unless it is the host's alone.
  std::string condition;
  std::string message;  // printf's arguments, if it prints instead of stopping.
  bool is_for_host_alone = false;
  bool forces_condition = false;
  bool is_temporary = false;
  bool is_enabled = true;
  bool may_be_pending = true;
  uint64_t ignore_count = 0;
};

class Breakpoints {
 public:
  struct Entry : Breakpoint {
    std::string text;
    std::optional<WatchKind> watch;
    bool is_temporary = false;
    bool is_on_host = false;
    bool is_on_device = false;
    std::map<std::string, bool> verdicts;  // By address: whether a place of GDB's is meant.
    Field host;                            // GDB's description.
    std::vector<Place> places;
    uint64_t device_hits = 0;
    Words commands;
    std::string message;
    bool is_for_host_alone = false;
    bool is_device_place_enabled = true;
  };

  // `changed` is called after every change.
  Breakpoints(Debuggee& debuggee, Output& output, std::function<void()> changed);

  const std::map<uint32_t, Entry>& all() const { return entries_; }
  // All that take a number throw Error if there is no such breakpoint.
  Entry& at(uint64_t number);
  // From words like "2" and "4-6". None stand for all.
  std::vector<uint32_t> numbers_in(const Words& words) const;
  uint32_t last_number() const { return last_number_; }
  std::vector<Breakpoint> for_device() const;
  KernelIndex& index() { return index_; }

  uint32_t insert(const BreakpointRequest& request);
  uint32_t watch(WatchKind kind, const std::string& text, const std::string& expression,
                 const Focus& focus);
  void remove(uint32_t number);
  void enable(uint32_t number, bool is_enabled);
  // `place` counts from 1, as describe() lists them.
  void enable_place(uint32_t number, uint64_t place, bool is_enabled);
  void set_condition(uint32_t number, const std::string& condition, bool forces);
  void ignore(uint32_t number, uint64_t count);

  // MI's `bkpt`, in the form of its version 3.
  Field describe(uint32_t number);
  // `what` is "created", "modified" or "deleted".
  void announce(const std::string& what, uint32_t number);

  // Takes a =breakpoint-... record of GDB's.
  void follow(const Record& notice);
  void read_host();
  void read_device();
  void take_counts(const std::vector<BreakpointState>& states);
  // Disables those of GDB's new places that are not meant.
  void check_places();
  bool is_false_hit(const Record& stop) const;
  void forget_run();

  bool is_loading = false;    // The program's libraries, so that places are yet to be checked.
  bool has_platform = false;  // SystemC is then the user's, and not Heddle's alone.

 private:
  Entry& reserve();
  void choose_side(Entry& entry);
  bool is_host_code(Entry& entry, const Field& place);
  void tell_gdb(const Entry& entry, std::string_view command, std::string_view rest = "");

  Debuggee& debuggee_;
  Output& output_;
  std::function<void()> changed_;
  KernelIndex index_;
  std::map<uint32_t, Entry> entries_;
  uint32_t last_number_ = 0;
};

// The places in a `bkpt`, which are none while it is pending.
Fields places_in(const Field& breakpoint);
// Those of GDB's that are meant.
Fields host_places(const Breakpoints::Entry& entry);
// "Hardware watchpoint", and the like.
const char* title_of(WatchKind kind);
// MI's `wpt`, and the like.
Field watchpoint_field(const Breakpoints::Entry& entry);

}  // namespace heddle::debug
