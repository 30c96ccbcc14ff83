# A thin front for CMake. Each target first installs what it is missing.
.PHONY: all demo test bench lint clean
MAKEFLAGS += --no-print-directory

# $(call build,GROUP) installs a group of scripts/install-deps and brings build/ up to date.
define build
@scripts/install-deps build $(1)
@test -f build/build.ninja || cmake --preset default
@cmake --build --preset default
endef

all:
	$(call build)

demo: all
	build/bin/sealevel devices
	build/bin/sealevel exec -- build/bin/example-matmul build/examples/matmul.spv

test:
	$(call build,test)
	ctest --preset default --parallel $(shell nproc) --no-tests=error $(ARGS)

bench:
	$(call build,bench)
	/usr/bin/python3 bench/compare $(ARGS)

lint:
	$(call build,test lint)
	scripts/lint $(ARGS)

clean:
	rm -rf build
