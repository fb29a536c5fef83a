// The blocks of <heddle/blocks.h>. The examples add a slice that caches, and blocking transport.
#include <gmock/gmock.h>

#include <map>

#include "board.h"
#include "tlm_adapters/payload_pool.h"
#include "tlm_adapters/ports.h"

namespace heddle::test {
namespace {

using blocks::SlicePayload;
using Kind = SlicePayload::Kind;
using Payload = tlm::tlm_generic_payload;

// Holds nothing, and serves one request at a time by the transport that brought it.
class BareSlice : public blocks::L2Slice {
 public:
  BareSlice(const sc_core::sc_module_name& name, std::map<Kind, unsigned>& seen)
      : L2Slice(name), seen_(seen) {
    in_.on_transport = [this](SlicePayload& request, sc_core::sc_time& delay) {
      serve(request, [&] { out_->b_transport(*access_, delay); });
    };
    requests_.on_request = [this] { news_.notify(sc_core::SC_ZERO_TIME); };
    port_.on_response = [this](Payload&) { answered_.notify(sc_core::SC_ZERO_TIME); };
    sc_core::sc_spawn([this] {
      for (;;) {
        while (requests_.empty()) wait(news_);
        SlicePayload& request = requests_.pop();
        serve(request, [this] { port_.send(*access_), wait(answered_); });
        requests_.respond(request);
      }
    });
  }

  tlm::tlm_target_socket<32, blocks::SliceProtocol>& requests() override { return in_; }
  tlm::tlm_initiator_socket<>& memory() override { return out_; }

 private:
  void serve(SlicePayload& request, const std::function<void()>& send) {
    ++seen_[request.kind];
    request.set_response_status(tlm::TLM_OK_RESPONSE);
    const auto transfer = [&](tlm::tlm_command command, uint8_t* data) {
      prepare(*access_, command, request.get_address(), data, request.get_data_length());
      access_->set_byte_enable_ptr(request.get_byte_enable_ptr());
      access_->set_byte_enable_length(request.get_byte_enable_length());
      send();
      if (!access_->is_response_ok()) request.set_response_status(access_->get_response_status());
    };
    if (request.kind == Kind::kTransfer) transfer(request.get_command(), request.get_data_ptr());
    if (request.kind != Kind::kAtomic) return;
    std::array<uint8_t, SlicePayload::kLineBytes> bytes{};
    transfer(tlm::TLM_READ_COMMAND, bytes.data());
    request.update(bytes.data());
    transfer(tlm::TLM_WRITE_COMMAND, bytes.data());
  }

  std::map<Kind, unsigned>& seen_;
  TargetEndpoint<blocks::SliceProtocol> in_{"in"};
  InitiatorEndpoint<> out_{"out"};
  TargetPort<blocks::SliceProtocol> requests_{in_, 2};
  InitiatorPort<> port_{out_};
  PayloadPool<Payload> pool_;
  Payload* access_ = &pool_.take();
  sc_core::sc_event news_;
  sc_core::sc_event answered_;
};

// The parameter says whether the GPU is integrated.
class OwnSlice : public testing::TestWithParam<bool> {};

TEST_P(OwnSlice, ServesBothModesBesideBuiltInOnes) {
  std::map<Kind, unsigned> seen;
  OwnBlocks own;
  own.l2_slice = [&](const char* name, unsigned slice) {
    return slice != 1 ? std::make_unique<BareSlice>(name, seen) : nullptr;
  };
  Board board("board", small_gpu(GetParam()), own);
  board.program = [&] {
    for (const Mode mode : {Mode::kLooselyTimed, Mode::kCycleLevel, Mode::kLooselyTimed}) {
      board.gpu.set_mode(mode);
      seen.clear();
      // Each run has its atomics on another line, so some reach a slice of ours.
      for (int run = 0; run < 4; ++run) EXPECT_EQ(run_mixed_kernel(board), mixed_kernel_results());
      EXPECT_EQ(board.kernels.back().mode, mode);
      EXPECT_GT(seen[Kind::kTransfer], 0);
      EXPECT_GT(seen[Kind::kAtomic], 0);
    }
    EXPECT_EQ(seen[Kind::kFlushAll], 3);
  };
  sc_core::sc_start();
}

INSTANTIATE_TEST_SUITE_P(Gpu, OwnSlice, testing::Bool());

TEST(LoneDramChannel, LetsNoReadPassAWriteToItsAddress) {
  struct Tester : sc_core::sc_module {
    InitiatorEndpoint<> socket{"socket"};
    InitiatorPort<> port{socket};
    explicit Tester(const sc_core::sc_module_name& name) : sc_module(name) {}
  } tester("tester");
  blocks::DramChannel<> channel("channel", timed_gpu());
  tester.socket.bind(channel.socket);
  tester.port.on_response = [](Payload& payload) { EXPECT_TRUE(payload.is_response_ok()); };
  PayloadPool<Payload> pool;
  std::array<uint8_t, 3> bytes = {1, 42, 1};
  sc_core::sc_spawn([&] {
    for (uint8_t& byte : bytes) {
      Payload& payload = pool.take();
      prepare(payload, byte == 42 ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, 64, &byte, 1);
      tester.port.send(payload);
    }
  });
  sc_core::sc_start();
  EXPECT_THAT(bytes, testing::ElementsAre(0, 42, 42));
}

TEST(LoneDramChannel, HoldsAGpusDataAndCountsItsTraffic) {
  GpuConfig config = timed_gpu();
  config.memory.external = true;
  config.l2.size = 16 << 10;
  Board board("board", config);
  blocks::DramChannel<256> even("even", config);
  blocks::DramChannel<256> odd("odd", config);
  board.gpu.vram[0].bind(even.socket);
  board.gpu.vram[1].bind(odd.socket);
  EXPECT_EQ(even.bytes(), config.memory.size / 2);
  board.program = [&] {
    constexpr size_t kWords = 1 << 14;
    std::vector<uint32_t> words(kWords);
    for (size_t i = 0; i < kWords; ++i) words[i] = i * 0x9E37'79B9;
    EXPECT_EQ(board.download(board.upload(words), kWords), words);
    uint64_t written = 0;
    for (const auto* channel : {&even, &odd})
      written += counter({.counters = channel->counters()}, "dram.write_bytes");
    EXPECT_GE(written, 4 * kWords - config.l2.size);
    EXPECT_LE(written, 4 * kWords);
    EXPECT_EQ(run_mixed_kernel(board), mixed_kernel_results());
  };
  sc_core::sc_start();
}

}  // namespace
}  // namespace heddle::test
