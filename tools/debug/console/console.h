// cuda-gdb's commands. Each is done here for device code, and passed to GDB for host code.
#pragma once

#include <span>

#include "tools/debug/session/evaluator.h"

namespace heddle::debug {

class Console {
 public:
  // Gives the next line, under a prompt for that depth of blocks.
  using Reader = std::function<std::optional<std::string>(size_t depth)>;

  explicit Console(Session& session);

  Evaluator& evaluator() { return evaluator_; }
  const std::string& prompt() const { return prompt_; }
  // What the user has set for one of those that GDB must not be told of.
  std::optional<std::string> kept_setting(const std::string& name) const;

  // All of these throw Error, and `quit` throws Quit. The first does not wait for the next stop.
  void execute(const std::string& line, const Reader& more = {});
  // As typed: an empty line repeats the last command.
  void enter(const std::string& line, const Reader& more);
  void source(const std::string& file);
  void wait_for_stop();
  // Those of the last stop's breakpoints. Returns whether there were any.
  bool run_breakpoint_commands();

  // The words that the line's last one may become.
  Words complete(const std::string& line);
  static size_t last_word_start(const std::string& line);

  struct Line {
    std::string text;  // All of it.
    std::string name;  // The command's, in full.
    std::string arguments;
    Words body;  // Of a block.
  };

 private:
  struct Command {
    const char* name;
    size_t shortest;  // The letters of its last word that make an abbreviation.
    const char* alias;
    void (Console::*perform)(const Line&);
    const char* help;
    bool repeats = true;
  };

  struct Display {
    std::string format;  // With its slash.
    std::string expression;
    bool is_on_device = false;
    bool is_enabled = true;
  };

  static std::span<const Command> commands();
  static const Command* recognise(Line& line);
  static bool opens_block(const std::string& line);

  void run_lines(const Words& lines);
  void pass(const Line& line);
  bool is_on_device() { return session_.focus().has_thread; }
  // For a command that a plain child's host has no answer to.
  void pass_for_host(const Line& line);
  uint64_t count_from(const std::string& text);
  bool is_true(const std::string& condition);

  // scripts.cpp
  void do_source(const Line& line);
  void do_if(const Line& line);
  void do_while(const Line& line);
  void do_loop_jump(const Line& line);
  void do_define(const Line& line);
  void do_foreign_block(const Line& line);
  void do_echo(const Line& line);
  void do_printf(const Line& line);
  void do_shell(const Line& line);
  void call_defined(const Words& body, const std::string& arguments);

  // running.cpp
  void do_file(const Line& line);
  void do_run(const Line& line);
  void do_continue(const Line& line);
  void do_step(const Line& line);
  void do_until(const Line& line);
  void do_host_motion(const Line& line);
  void do_interrupt(const Line& line);
  void do_kill(const Line& line);
  void do_quit(const Line& line);
  void do_refuse(const Line& line);
  void do_cd(const Line& line);

  // stopping.cpp
  void do_break(const Line& line);
  void do_dprintf(const Line& line);
  void do_save(const Line& line);
  void do_watch(const Line& line);
  void do_condition(const Line& line);
  void do_ignore(const Line& line);
  void do_enable(const Line& line);
  void do_delete(const Line& line);
  void do_clear(const Line& line);
  void do_commands(const Line& line);
  void do_autostep(const Line& line);
  void info_breakpoints(const Line& line);

  // code.cpp
  void do_backtrace(const Line& line);
  void do_frame(const Line& line);
  void do_thread(const Line& line);
  void do_list(const Line& line);
  void do_directory(const Line& line);
  void do_disassemble(const Line& line);
  void info_frame(const Line& line);
  void info_line(const Line& line);
  void info_symbol(const Line& line);
  void info_source(const Line& line);
  void info_threads(const Line& line);
  std::optional<Place> device_place(const std::string& location);
  std::vector<Instruction> device_code(const std::string& location);

  // data.cpp
  void do_print(const Line& line);
  void do_examine(const Line& line);
  void do_whatis(const Line& line);
  void do_display(const Line& line);
  void do_undisplay(const Line& line);
  void info_display(const Line& line);
  void info_variables(const Line& line);
  void info_registers(const Line& line);
  void show_display(uint64_t number, const Display& display);
  void examine_device(const std::string& format, const std::string& expression);

  // settings.cpp
  void do_set(const Line& line);
  void do_show(const Line& line);
  void do_environment(const Line& line);
  void set_cuda(const Line& line);
  void show_cuda(const Line& line);
  void set_heddle(const Line& line);
  void show_heddle(const Line& line);
  void do_maintenance(const Line& line);

  // cuda.cpp
  void do_cuda(const Line& line);
  void info_cuda(const Line& line);

  // help.cpp
  void do_help(const Line& line);
  void do_complete(const Line& line);

  Session& session_;
  Output& out_;
  Evaluator evaluator_;
  std::string prompt_ = "(cuda-gdb) ";
  std::string repeated_;
  size_t depth_ = 0;  // Of scripts and blocks.
  std::map<std::string, Words> defined_;
  std::vector<uint32_t> last_hits_;
  std::vector<Words> breakpoint_commands_;
  bool is_in_breakpoint_commands_ = false;
  bool is_in_loop_ = false;
  std::map<uint64_t, Display> displays_;
  uint64_t last_display_ = 0;
  std::map<std::string, std::string> kept_settings_;

  // Where `list` and `x` go on.
  struct Listing {
    Place around;
    uint32_t first = 0;
    uint32_t next = 0;
  } listing_;
  struct Examination {
    std::optional<uint64_t> next;
    uint64_t count = 1;
    char format = 'x';
    uint64_t size = 4;
  } examination_;
};

}  // namespace heddle::debug
