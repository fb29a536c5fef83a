// An integrated GPU in a platform of its own: some RAM, and a thread that runs the driver.

#include <heddle/driver.h>
#include <heddle/gpu.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace {

constexpr std::string_view kPtx = R"(
.version 7.0
.target sm_70
.address_size 64
.entry squares(.param .u64 out) {
  .reg .u32 %i, %square;
  .reg .u64 %address;
  mov.u32 %i, %tid.x;
  mul.lo.u32 %square, %i, %i;
  ld.param.u64 %address, [out];
  mad.wide.u32 %address, %i, 4, %address;
  st.u32 [%address], %square;
  ret;
})";

constexpr uint32_t kThreads = 256;
constexpr size_t kRamBytes = 16 << 20;

void check(heddle_result result) {
  if (result != HEDDLE_OK) throw std::runtime_error(heddle_result_text(result));
}

// What firmware would do. Nothing here knows of SystemC.
bool compute_squares(const heddle_hooks& hooks) {
  heddle_device* device = nullptr;
  check(heddle_open(&hooks, nullptr, &device));
  const heddle_image image{kPtx.data(), kPtx.size(), "squares.ptx"};
  heddle_module* module = nullptr;
  check(heddle_load_module(device, &image, 1, &module));
  const heddle_kernel* kernel = nullptr;
  check(heddle_find_kernel(device, module, "squares", &kernel));

  uint32_t squares[kThreads] = {};
  uint64_t out = 0;
  check(heddle_alloc(device, sizeof squares, &out));
  const heddle_launch_config shape{{1, 1, 1}, {kThreads, 1, 1}};
  const void* arguments[] = {&out};
  check(heddle_launch(device, 0, kernel, &shape, arguments));
  check(heddle_read(device, 0, squares, out, sizeof squares));
  heddle_close(device);

  bool right = true;
  for (uint32_t i = 0; i < kThreads; ++i) right = right && squares[i] == i * i;
  return right;
}

class Platform : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Platform);

  explicit Platform(const sc_core::sc_module_name& name) : sc_module(name) {
    cpu_socket_.bind(gpu_.regs);
    gpu_.sysmem.bind(ram_socket_);
    gpu_.irq(irq_);
    ram_socket_.register_b_transport(this, &Platform::serve_ram);
    SC_THREAD(run_cpu);
  }

  bool passed() const { return passed_; }

 private:
  struct alignas(HEDDLE_LARGE_PAGE_BYTES) Ram {
    uint8_t bytes[kRamBytes];
  };

  static Platform& of(void* context) { return *static_cast<Platform*>(context); }

  void run_cpu() {
    heddle_hooks hooks{};
    hooks.context = this;
    hooks.read_register = [](void* self, uint32_t offset) {
      return of(self).access_register(tlm::TLM_READ_COMMAND, offset, 0);
    };
    hooks.write_register = [](void* self, uint32_t offset, uint32_t value) {
      of(self).access_register(tlm::TLM_WRITE_COMMAND, offset, value);
    };
    hooks.dma_alloc = [](void* self, size_t bytes, size_t alignment) {
      return of(self).allocate(bytes, alignment);
    };
    hooks.dma_free = [](void*, void*, size_t) {};
    hooks.bus_address = [](void* self, const void* memory) -> uint64_t {
      return static_cast<const uint8_t*>(memory) - of(self).ram_->bytes;
    };
    hooks.wait_for_interrupt = [](void* self) {
      if (!of(self).irq_.read()) sc_core::wait(of(self).irq_.posedge_event());
      return true;
    };
    passed_ = compute_squares(hooks);
  }

  uint32_t access_register(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<uint8_t*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    cpu_socket_->b_transport(payload, delay);
    wait(delay);
    return value;
  }

  void* allocate(size_t bytes, size_t alignment) {
    const size_t start = (ram_used_ + alignment - 1) / alignment * alignment;
    if (start + bytes > kRamBytes) return nullptr;
    ram_used_ = start + bytes;
    return ram_->bytes + start;
  }

  // A RAM that also grants DMI makes large kernels much faster.
  void serve_ram(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    const uint64_t address = payload.get_address();
    if (address >= kRamBytes || payload.get_data_length() > kRamBytes - address) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    uint8_t* data = payload.get_data_ptr();
    const uint8_t* enables = payload.get_byte_enable_ptr();
    for (unsigned i = 0; i < payload.get_data_length(); ++i) {
      if (enables != nullptr && enables[i % payload.get_byte_enable_length()] == 0) continue;
      if (payload.is_read()) data[i] = ram_->bytes[address + i];
      if (payload.is_write()) ram_->bytes[address + i] = data[i];
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  heddle::Gpu<> gpu_{"gpu", heddle::GpuConfig::preset("orin")};
  sc_core::sc_signal<bool> irq_{"irq"};
  tlm_utils::simple_initiator_socket<Platform> cpu_socket_{"cpu"};
  tlm_utils::simple_target_socket<Platform> ram_socket_{"ram"};
  std::unique_ptr<Ram> ram_ = std::make_unique<Ram>();
  size_t ram_used_ = 0;
  bool passed_ = false;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  Platform platform("platform");
  sc_core::sc_start();
  std::printf("%s embedded_gpu: %u squares by %s\n", platform.passed() ? "PASS" : "FAIL", kThreads,
              sc_core::sc_time_stamp().to_string().c_str());
  return platform.passed() ? 0 : 1;
}
