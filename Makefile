# `make` builds build/fitd. `make demo`, `test`, `install`, `deb`, `lint` and `fuzz` first install
# the packages that they need. `make test-unit`, `test-contract`, `test-reference`, `test-api` and
# `test-fuzz` each run one suite.

VERSION := 0.3.0
BUILD ?= build
CFLAGS ?= -O2 -g
SANITIZE ?=
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
ONNX_PROTO ?= /usr/include/onnx/onnx.proto
MAKEFLAGS += --no-print-directory
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

LIBRARIES := expat glib-2.0 libcjson libcurl libmicrohttpd libprotobuf-c libsystemd libzip sqlite3 \
	zlib
TEST_LIBRARIES := check
system_includes = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1) 2>/dev/null || :))

# Not every system has openblas.pc. Fedora has none, keeps the headers in a folder of their own, and
# calls the build that is safe for threads openblasp.
has_library = $(filter /%,$(shell $(CC) -print-file-name=lib$(1).so 2>/dev/null || :))
ifndef BLAS_CFLAGS
BLAS_CFLAGS := $(or $(call system_includes,openblas),-isystem /usr/include/openblas)
endif
ifndef BLAS_LIBS
BLAS_LIBS := -llapacke $(if $(call has_library,openblasp),-lopenblasp, \
	$(shell pkg-config --libs openblas 2>/dev/null || echo -lopenblas))
endif
# The script needs the compilers and their flags to find which libraries are missing.
INSTALL_PACKAGES = CC='$(CC)' CXX='$(CXX)' CHART_JS='$(CHART_JS)' ONNX_PROTO='$(ONNX_PROTO)' \
	PROBE_FLAGS='$(CPPFLAGS) $(BLAS_CFLAGS) $(LDFLAGS)' BLAS_LIBS='$(BLAS_LIBS)' \
	scripts/install-packages.sh

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 $(WERROR)
INCLUDES := -Iinclude -Isrc -D_GNU_SOURCE -DFITD_VERSION='"$(VERSION)"' \
	$(call system_includes,$(LIBRARIES)) $(BLAS_CFLAGS) -isystem $(BUILD)/onnx
# Contraction would let the compiler choose where to round, and results would vary by build.
COMMON := -pthread -ffp-contract=off -fno-math-errno -fstack-protector-strong \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
C_FLAGS = -std=c11 $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes $(INCLUDES) $(COMMON) \
	$(CPPFLAGS) $(CFLAGS)
CXX_FLAGS = -std=c++17 -fno-exceptions -fno-rtti $(WARNINGS) $(INCLUDES) $(COMMON) \
	$(CPPFLAGS) $(CFLAGS)
LIBS = $(shell pkg-config --libs $(LIBRARIES)) $(BLAS_LIBS) -lcsv -lstdc++ -lm

# Each file of kernels is compiled once for every instruction set: see src/math/kernels/simd.h.
ISAS := portable $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null || :)),avx2 avx512)
ISA_FLAGS_avx2 := -mavx2 -mfma -mbmi2 -mpopcnt
ISA_FLAGS_avx512 := $(ISA_FLAGS_avx2) -mavx512f -mavx512dq -mavx512vl -mavx512bw

sources_in = $(sort $(shell find $(1) -name '*.c' -o -name '*.cc'))
objects_of = $(patsubst %,$(BUILD)/%.o,$(basename $(1)))
KERNELS := $(call sources_in,src/math/kernels)
SOURCES := $(filter-out src/main.c $(KERNELS),$(call sources_in,src))
CONSOLE_FILES := $(sort $(shell find src/console -type f ! -name '.*')) \
	$(patsubst %,$(BUILD)/samples/%.csv,baskets customers messages)
OPENAPI_FILES := $(sort $(wildcard src/api/openapi/*.json))
OBJECTS := $(call objects_of,$(SOURCES)) $(BUILD)/console_files.o $(BUILD)/openapi_files.o \
	$(BUILD)/onnx/onnx.pb-c.o $(foreach isa,$(ISAS),$(KERNELS:%.c=$(BUILD)/%.$(isa).o))
NODE_MODULES := tests/clients/node_modules/.package-lock.json
# The longest comes first, so that the others run beside it.
SUITES := api unit contract reference fuzz
suite_sources = $(filter-out tests/fuzz/libfuzzer.c,$(call sources_in,tests/$(1) tests/support))

.PHONY: accuracy all analyse bench clean coverage deb demo format fuzz install lint programs \
	reference screenshot soak study suites test test-clients test-debian test-disk-faults test-firefox \
	test-install test-peers test-public-tables test-replicas test-systemd test-triton uninstall \
	$(SUITES:%=test-%)
.DELETE_ON_ERROR:

all: $(BUILD)/fitd

$(BUILD)/fitd: $(BUILD)/src/main.o $(BUILD)/libfitd.a
	@echo "  LINK $@"
	@$(CC) $(COMMON) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libfitd.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

# Names what is missing, before the compiler fails on it less clearly.
$(BUILD)/.checked:
	@{ pkg-config --exists $(LIBRARIES) && command -v protoc-c && \
		$(CXX) $(CPPFLAGS) $(BLAS_CFLAGS) -E -x c++ \
		-include csv.h -include openblas_config.h -include lapacke.h /dev/null; } \
		>/dev/null 2>&1 || $(INSTALL_PACKAGES) --check build
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c | $(BUILD)/.checked
	@mkdir -p $(@D) && echo "  CC $<"
	@$(CC) $(C_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.cc | $(BUILD)/.checked
	@mkdir -p $(@D) && echo "  CXX $<"
	@$(CXX) $(CXX_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/samples/%.csv: scripts/samples/random.awk scripts/samples/%.awk
	@mkdir -p $(@D) && LC_ALL=C awk $(addprefix -f ,$^) >$@

$(CHART_JS):
	@$(INSTALL_PACKAGES) --check build
	@echo "Set CHART_JS to the chart.min.js of Chart.js 3." && false

$(BUILD)/console_files.c: $(CONSOLE_FILES) $(CHART_JS) scripts/embed.sh | $(BUILD)/.checked
	@echo "  EMBED src/console"
	@scripts/embed.sh console_files src/console $(CONSOLE_FILES) $(CHART_JS) >$@

$(BUILD)/openapi_files.c: $(OPENAPI_FILES) scripts/embed.sh | $(BUILD)/.checked
	@echo "  EMBED src/api/openapi"
	@scripts/embed.sh openapi_files src/api/openapi $(OPENAPI_FILES) >$@

$(BUILD)/%_files.o: $(BUILD)/%_files.c src/api/embedded.h
	@$(CC) $(C_FLAGS) -c -o $@ $<

$(ONNX_PROTO):
	@$(INSTALL_PACKAGES) --check build
	@echo "Set ONNX_PROTO to the onnx.proto of ONNX." && false

$(BUILD)/%/onnx.pb-c.c $(BUILD)/%/onnx.pb-c.h: $(ONNX_PROTO) | $(BUILD)/.checked
	@mkdir -p $(@D) && echo "  PROTOC $<"
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/onnx/onnx.pb-c.o: $(BUILD)/onnx/onnx.pb-c.c
	@$(CC) $(C_FLAGS) -c -o $@ $<

$(BUILD)/src/algo/onnx/graph.o analyse: $(BUILD)/onnx/onnx.pb-c.h

define kernel_rule
$$(BUILD)/%.$(1).o: %.c | $$(BUILD)/.checked
	@mkdir -p $$(@D) && echo "  CC $$< ($(1))"
	@$$(CC) $$(C_FLAGS) $$(ISA_FLAGS_$(1)) -DKERNEL_ISA=$(1) -DKERNEL_ISA_$(1) -MMD -MP -c -o $$@ $$<
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

$(BUILD)/tests/%.o: INCLUDES += -Itests

define suite_rule
$$(BUILD)/test-$(1): $$(call objects_of,$$(call suite_sources,$(1))) $$(BUILD)/libfitd.a
	@$$(CC) $$(COMMON) $$(LDFLAGS) -o $$@ $$^ $$(LIBS) $$(shell pkg-config --libs $$(TEST_LIBRARIES))

# GLib's slice allocator locks in a way that the sanitizers cannot follow.
test-$(1): $$(BUILD)/test-$(1)
	@FITD=$$(BUILD)/fitd G_SLICE=always-malloc $$<
endef
$(foreach suite,$(SUITES),$(eval $(call suite_rule,$(suite))))
test-api test-reference: $(BUILD)/fitd
suites: $(SUITES:%=test-%)
programs: all $(SUITES:%=$(BUILD)/test-%)

# A second make reads the flags of the libraries that were just installed.
test:
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(JOBS) --output-sync=target suites

# Rewrites the tables and the expected answers in tests/reference. It needs micromamba.
reference:
	@scripts/conda-install.sh $(BUILD)/reference python=3.12 scikit-learn=1.9 mlxtend pandas
	@$(BUILD)/reference/bin/python -B scripts/reference/generate.py tests/reference

# Runs the reference suite on public data sets, which are not in the repository. FOLDER has the
# form of tests/reference: reference.json, and the tables in data/.
test-public-tables:
	$(if $(FOLDER),,$(error Name the folder of the public tables: make $@ FOLDER=PATH))
	@$(INSTALL_PACKAGES) build test
	@PUBLIC_TABLES='$(FOLDER)' $(MAKE) $(JOBS) test-reference

# Tests the daemon from a browser and from other programs' clients: see tests/clients.
test-clients: $(NODE_MODULES)
	@$(INSTALL_PACKAGES) build clients
	@$(MAKE) $(JOBS) all
	@FITD=$(BUILD)/fitd node --test --test-reporter=spec tests/clients/*/*.test.js
	@$(MAKE) test-triton

# Runs the console's tests in Firefox.
test-firefox: $(NODE_MODULES)
	@$(INSTALL_PACKAGES) build firefox
	@$(MAKE) $(JOBS) all
	@FITD=$(BUILD)/fitd FIREFOX=$$(command -v firefox-esr) \
		node --test --test-reporter=spec tests/clients/console/*.test.js

test-triton: all
	@scripts/conda-install.sh $(BUILD)/triton python=3.12 tritonclient=2.46.0 geventhttpclient \
		python-rapidjson
	@FITD=$(BUILD)/fitd $(BUILD)/triton/bin/python -B -m unittest discover tests/clients/triton

# Exchanges tables and models with other libraries. PEER=onnx runs only test_onnx.py.
PEERS ?= $(BUILD)/peers
test-peers:
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(JOBS) all
	@scripts/conda-install.sh $(PEERS) python=3.12 'onnxruntime=*=*cpu*' onnx 'lightgbm=*=cpu*' \
		'py-xgboost=*=cpu*' pandas pyarrow openpyxl
	@FITD=$(BUILD)/fitd $(PEERS)/bin/python -B -m unittest discover tests/clients/peers \
		--pattern 'test_$(PEER)*.py'

screenshot: $(NODE_MODULES)
	@$(INSTALL_PACKAGES) build clients
	@$(MAKE) $(JOBS) all
	@FITD=$(BUILD)/fitd node tests/clients/console/screenshot.js docs/console.png

$(NODE_MODULES): tests/clients/package-lock.json
	@command -v npm >/dev/null || $(INSTALL_PACKAGES) node
	@npm ci --prefix tests/clients --ignore-scripts --no-audit --no-fund --loglevel=error

test-replicas:
	@$(INSTALL_PACKAGES) build replicas
	@$(MAKE) $(JOBS) all
	@scripts/test-replicas.sh $(BUILD)/fitd

demo:
	@$(INSTALL_PACKAGES) build demo
	@$(MAKE) $(JOBS) all
	@scripts/demo.sh $(BUILD)/fitd

# PREFIX (/usr/local), SYSCONFDIR and DESTDIR choose the folders: see docs/operations.md.
install:
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(JOBS) all
	@scripts/install.sh install $(BUILD)/fitd

uninstall:
	@scripts/install.sh uninstall

PACKAGE = $(BUILD)/fitd_$(VERSION)_$(shell dpkg --print-architecture).deb
deb:
	@$(INSTALL_PACKAGES) build deb
	@$(MAKE) $(JOBS) all
	@scripts/deb.sh $(BUILD)/fitd $(VERSION) $(PACKAGE)

test-install: deb
	@$(INSTALL_PACKAGES) test-install
	@tests/install/files.sh $(PACKAGE)

test-systemd: deb
	@$(INSTALL_PACKAGES) test-install
	@tests/install/systemd.sh $(PACKAGE)

# Runs the README's commands on COMMIT, in a fresh Debian system of RELEASE. It needs root.
RELEASE ?= trixie
COMMIT ?= HEAD
test-debian:
	@$(INSTALL_PACKAGES) test-debian
	@scripts/test-debian.sh $(RELEASE) $(COMMIT) $(BUILD)/debian

coverage:
	@$(INSTALL_PACKAGES) build test coverage
	@rm -rf $(BUILD)/coverage
	@$(MAKE) test BUILD=$(BUILD)/coverage CFLAGS='-O1 --coverage -fprofile-update=atomic' \
		LDFLAGS=--coverage
	@lcov --quiet --capture --directory $(BUILD)/coverage/src --base-directory . \
		--include '$(CURDIR)/*' --output-file $(BUILD)/coverage/lcov.info
	@genhtml --quiet --output-directory $(BUILD)/coverage/html $(BUILD)/coverage/lcov.info
	@lcov --summary $(BUILD)/coverage/lcov.info
	@echo "Line by line: $(BUILD)/coverage/html/index.html"

fuzz:
	@$(INSTALL_PACKAGES) build fuzz
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/fuzz CC=clang CXX=clang++ CFLAGS='-O1 -g1' \
		SANITIZE=address,undefined,fuzzer-no-link $(BUILD)/fuzz/fuzzer
	@scripts/fuzz.sh $(BUILD)/fuzz/fuzzer

# WORKLOAD="svm serve" runs only those workloads.
bench:
	@$(INSTALL_PACKAGES) build bench
	@$(MAKE) $(JOBS) all
	@scripts/bench.sh $(BUILD)/fitd speed $(WORKLOAD)

# Compares errors on the tables in FOLDER. TABLES="titanic house" runs only those, and ALGORITHM
# names another than auto.
accuracy:
	@$(if $(FOLDER),,$(error name the folder of tables, as in: make accuracy FOLDER=~/tables))
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(JOBS) all
	@scripts/bench.sh $(BUILD)/fitd accuracy $(FOLDER) $(TABLES) $(ALGORITHM:%=--algorithm %)

# STUDY="--only scores --tables 100" runs one study, on more tables.
study:
	@$(INSTALL_PACKAGES) build soak
	@$(MAKE) $(JOBS) all
	@FITD=$(BUILD)/fitd BENCH_DIR=$(BUILD) python3 -B scripts/bench/study.py $(STUDY)

# Tries every disk fault. `make test` tries only a sample of them.
test-disk-faults:
	@$(INSTALL_PACKAGES) build test
	@ALL_DISK_FAULTS=1 CK_RUN_SUITE=unit/store/disk_faults $(MAKE) $(JOBS) test-unit

SOAK_SECONDS ?= 600
soak:
	@$(INSTALL_PACKAGES) build soak
	@$(MAKE) $(JOBS) all
	@scripts/soak.py $(BUILD)/fitd --seconds $(SOAK_SECONDS)

FUZZER_SOURCES := $(filter-out tests/fuzz/replay.c,$(call sources_in,tests/fuzz)) \
	tests/support/workbook.c
$(BUILD)/fuzzer: $(call objects_of,$(FUZZER_SOURCES)) $(BUILD)/libfitd.a
	@$(CC) $(COMMON) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

lint:
	@$(INSTALL_PACKAGES) build test lint
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/lint WERROR=-Werror programs $(BUILD)/lint/tests/fuzz/libfuzzer.o
	@$(MAKE) analyse

# Lint without the build. FILES="src/http src/main.c" narrows what clang-tidy reads.
analyse: $(NODE_MODULES)
	@scripts/lint.sh -std=c11 $(INCLUDES) -Itests -DKERNEL_ISA=portable -DKERNEL_ISA_portable

format: $(NODE_MODULES)
	clang-format -i $$(find src include tests scripts -name '*.[ch]' -o -name '*.cc')
	black --quiet --line-length 100 scripts tests/clients/triton tests/clients/peers
	tests/clients/node_modules/.bin/prettier --log-level warn --write src/console src/api/openapi \
		tests/clients

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/src $(BUILD)/tests -name '*.d' 2>/dev/null)
