# A thin front for CMake. Each target first installs what it is missing.
.PHONY: all demo install uninstall package lint clean bench bench-sycl
.PHONY: test test-long test-asan test-tsan fuzz test-clients test-examples
MAKEFLAGS += --no-print-directory

PREFIX ?= /usr/local
export PREFIX DESTDIR

# $(call build,GROUPS,TARGET) installs groups of scripts/install-deps, and brings all of build/ or one target up to date.
define build
@scripts/install-deps build $(1)
@test -f build/build.ninja || cmake --preset default
@cmake --build --preset default --target $(or $(2),all)
endef

all:
	$(call build)

demo:
	$(call build,,product)
	build/bin/sealevel devices
	build/bin/sealevel demo

install:
	$(call build,,product)
	@packaging/install build

uninstall:
	@test -x "$$DESTDIR$$PREFIX/lib/sealevel/uninstall" || { echo "Sealevel is not installed in $$DESTDIR$$PREFIX" >&2; exit 1; }
	@"$$DESTDIR$$PREFIX/lib/sealevel/uninstall"

package:
	$(call build,package,product)
	@packaging/package build build/packages

test:
	$(call build,test)
	ctest --preset default --parallel $(shell nproc) --no-tests=error $(ARGS)

test-long:
	$(call build,test)
	SEALEVEL_DEVICES=cpu build/bin/robust-endurance full
	python3 -B tests/cli/test_check.py --all

# $(call sanitized,PRESET) brings build-PRESET/ up to date.
define sanitized
@scripts/install-deps build test
@test -f build-$(1)/build.ninja || cmake --preset $(1)
@cmake --build --preset $(1)
endef

test-asan test-tsan: test-%:
	$(call sanitized,$*)
	ctest --preset $* --parallel $(shell nproc) --no-tests=error $(ARGS)

FUZZERS = spirv binary cache options
FUZZ_SECONDS = 1800
fuzz:
	$(call sanitized,asan)
	ctest --preset asan -R fuzz-seeds
	printf '%s\n' $(FUZZERS) | xargs -P $(shell nproc) -I{} tests/fuzz/run.sh build-asan {} -max_total_time=$(FUZZ_SECONDS) $(ARGS)

bench:
	$(call build,bench)
	/usr/bin/python3 bench/compare $(ARGS)

# Programs in SYCL need Intel's compiler, which is too large a download for the targets above.
DPCPP = $(CURDIR)/.deps/dpcpp
SYCL = mkdir -p $(@D) && ICPXCFG=$(DPCPP)/bin/x86_64-conda-linux-gnu-icpx.cfg $(DPCPP)/bin/icpx -fsycl -Wall -Werror \
	-Wl,-rpath,$(DPCPP)/lib $< -o $@
sycl_programs = $(patsubst $(1)/%.cpp,build/sycl/$(2)/%,$(wildcard $(1)/*.cpp))

build/sycl/O0/%: tests/clients/%.cpp tests/clients/check.hpp
	$(SYCL) -O0 -g
build/sycl/O2/%: tests/clients/%.cpp tests/clients/check.hpp
	$(SYCL) -O2
build/sycl/bench/%: bench/sycl/%.cpp bench/sycl/workload.hpp
	$(SYCL) -O2 -isystem .deps/onedpl/include -DONEDPL_USE_TBB_BACKEND=0

test-clients:
	$(call build,sycl dpnp)
	$(MAKE) -j$(shell nproc) $(call sycl_programs,tests/clients,O0) $(call sycl_programs,tests/clients,O2)
	/usr/bin/python3 -B tests/clients/test_sycl.py
	build/bin/sealevel exec -- .deps/dpnp/bin/python -B tests/clients/test_dpnp.py

build/sycl/examples/%: examples/%.cpp
	$(SYCL) -O2

test-examples:
	$(call build,test sycl examples)
	$(MAKE) $(call sycl_programs,examples,examples)
	/usr/bin/python3 -B tests/cli/examples_in_other_languages.py $(ARGS)

bench-sycl:
	$(call build,bench sycl onedpl)
	$(MAKE) -j$(shell nproc) $(call sycl_programs,bench/sycl,bench)
	/usr/bin/python3 bench/sycl/compare $(ARGS)

lint:
	$(call build,test lint)
	scripts/lint $(ARGS)

clean:
	rm -rf build build-asan build-tsan
