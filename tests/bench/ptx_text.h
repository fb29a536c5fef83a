// PTX of any size, to time loading.
#pragma once

#include <fmt/core.h>

#include <string>

// As in a compiler's output, each piece has new registers, and there are loops and branches.
inline std::string ptx_piece(size_t number) {
  return fmt::format(R"(	mad.lo.s32 	%r{1}, %r{0}, 33, %r0;
	mul.wide.s32 	%rd{1}, %r{1}, 4;
	add.s64 	%rd{2}, %rd0, %rd{1};
	ld.global.f32 	%f{1}, [%rd{2}+16];
	mov.u32 	%r{2}, 0;
	setp.ge.s32 	%p{1}, %r{1}, %r0;
	@%p{1} bra 	$L__BB0_{2};

$L__BB0_{1}:
	ld.shared.v2.f32 	{{%f{2}, %f{3}}}, [tile+8];
	fma.rn.f32 	%f{1}, %f{2}, %f{1}, %f{3};
	add.s32 	%r{2}, %r{2}, 1;
	setp.lt.u32 	%p{2}, %r{2}, %r0;
	@%p{2} bra 	$L__BB0_{1};

$L__BB0_{2}:
	st.global.f32 	[%rd{2}], %f{1};
	cvt.rzi.s32.f32 	%r{3}, %f{1};
)",
                     3 * number, 3 * number + 1, 3 * number + 2, 3 * number + 3);
}

inline std::string ptx_text(size_t bytes, size_t bytes_per_kernel) {
  std::string text =
      ".version 8.0\n.target sm_80\n.address_size 64\n.shared .align 8 .b8 tile[64];\n";
  for (size_t kernel = 0; text.size() < bytes; ++kernel) {
    std::string body;
    size_t pieces = 0;
    while (body.size() < bytes_per_kernel) body += ptx_piece(pieces++);
    text += fmt::format(R"(.visible .entry kernel{0}(.param .u64 data)
{{
	.reg .pred 	%p<{1}>;
	.reg .f32 	%f<{1}>;
	.reg .b32 	%r<{1}>;
	.reg .b64 	%rd<{1}>;
	ld.param.u64 	%rd0, [data];
	mov.u32 	%r0, %tid.x;
{2}	ret;
}}
)",
                        kernel, 3 * pieces + 1, body);
  }
  return text;
}
