#pragma once

namespace heddle::cuda {

// Refers to a lambda for the length of a call. Unlike std::function it never allocates, and the
// hundreds of API functions compile quickly with it.
template <class Result, class... Arguments>
class Body {
 public:
  template <class Lambda>
  Body(const Lambda& lambda)
      : lambda_(&lambda), invoke_([](const void* erased, Arguments... arguments) -> Result {
          return static_cast<Result>((*static_cast<const Lambda*>(erased))(arguments...));
        }) {}

  Result operator()(Arguments... arguments) const { return invoke_(lambda_, arguments...); }

 private:
  const void* lambda_;
  Result (*invoke_)(const void*, Arguments...);
};

}  // namespace heddle::cuda
