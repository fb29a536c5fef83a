// Defines one exported function in terms of another.
#pragma once

#include <tuple>

#include "platforms/cuda_host/api/api.h"

namespace heddle::cuda {

template <class Function>
struct Signature;

template <class Returned, class... Parameters>
struct Signature<Returned(Parameters...)> {
  using Result = Returned;
  template <size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, std::tuple<Parameters...>>;
};

}  // namespace heddle::cuda

#define HEDDLE_EACH_0(item, of)
#define HEDDLE_EACH_1(item, of) item(of, 0)
#define HEDDLE_EACH_2(item, of) HEDDLE_EACH_1(item, of), item(of, 1)
#define HEDDLE_EACH_3(item, of) HEDDLE_EACH_2(item, of), item(of, 2)
#define HEDDLE_EACH_4(item, of) HEDDLE_EACH_3(item, of), item(of, 3)
#define HEDDLE_EACH_5(item, of) HEDDLE_EACH_4(item, of), item(of, 4)
#define HEDDLE_EACH_6(item, of) HEDDLE_EACH_5(item, of), item(of, 5)
#define HEDDLE_EACH_7(item, of) HEDDLE_EACH_6(item, of), item(of, 6)
#define HEDDLE_EACH_8(item, of) HEDDLE_EACH_7(item, of), item(of, 7)
#define HEDDLE_EACH_9(item, of) HEDDLE_EACH_8(item, of), item(of, 8)
#define HEDDLE_EACH_10(item, of) HEDDLE_EACH_9(item, of), item(of, 9)
#define HEDDLE_EACH_11(item, of) HEDDLE_EACH_10(item, of), item(of, 10)

#define HEDDLE_PARAMETER(like, n) heddle::cuda::Signature<decltype(like)>::Parameter<n> argument##n
#define HEDDLE_ARGUMENT(like, n) argument##n
#define HEDDLE_ARGUMENTS(count) HEDDLE_EACH_##count(HEDDLE_ARGUMENT, )

// The head of a function with the signature of `like`, which has `count` parameters.
#define HEDDLE_DEFINE(name, like, count)                           \
  extern "C" heddle::cuda::Signature<decltype(like)>::Result name( \
      HEDDLE_EACH_##count(HEDDLE_PARAMETER, like))

#define HEDDLE_ALIAS(name, function, count) \
  HEDDLE_DEFINE(name, function, count) { return function(HEDDLE_ARGUMENTS(count)); }

// The form of `function` that --default-stream per-thread makes a program call.
#define HEDDLE_PER_THREAD(function, suffix, count)      \
  HEDDLE_DEFINE(function##_##suffix, function, count) { \
    const heddle::cuda::PerThreadDefault per_thread;    \
    return function(HEDDLE_ARGUMENTS(count));           \
  }
