# etide. `make help` lists the targets.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= python3
# The conda-forge environment with the other engines that test-interop runs.
PEERS ?= $(BUILD)/peers
# CI sets this to -Werror. It is not the default, since a newer compiler may have new warnings.
WERROR ?=

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LANGUAGE := -std=c11 -D_GNU_SOURCE -Ilib
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -pthread $(CPPFLAGS) $(CFLAGS)
# --as-needed leaves out of each program the libraries that it does not use. libpg_query exports
# all of PostgreSQL's names, so ours are hidden (scanner_init) and jansson and libc come first
# (json_object, strnlen).
LINK = $(CC) -pthread $(CFLAGS) -Wl,--as-needed -Wl,--exclude-libs,libetide.a $(LDFLAGS)
LIBRARIES = -lcsv -ljansson -lz -lgmp -lyaml -lnettle -lc -lpg_query -lm $(LDLIBS)

# A tool is one file, or with verbs a folder. espark is a folder of Python.
TOOLS := $(basename $(notdir $(wildcard cmd/*)))
PROGRAMS := $(TOOLS:%=$(BUILD)/bin/%)
LIBRARY_SOURCES := $(wildcard lib/*/*.c lib/*/*/*.c lib/*/*/*/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
SUPPORT_SOURCES := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
FUZZ_SOURCES := $(wildcard tests/fuzz/*_fuzz.c)
HARNESS_SOURCES := $(filter-out $(FUZZ_SOURCES),$(wildcard tests/fuzz/*.c))
TEST_SOURCES := $(UNIT_SOURCES) $(SUPPORT_SOURCES) $(FUZZ_SOURCES) $(HARNESS_SOURCES)
SOURCES := $(wildcard cmd/*.c cmd/*/*.c) $(LIBRARY_SOURCES) $(TEST_SOURCES) tests/faults/inject.c \
	tests/bench/generate.c
HEADERS := $(wildcard cmd/*/*.h lib/*/*.h lib/*/*/*.h lib/*/*/*/*.h tests/*/*.h)
SCRIPTS := .ci/run tests/run tests/fuzz/run tests/faults/survive tests/layers tests/dbt/rebuild \
	$(wildcard cmd/espark/*.bash) \
	$(wildcard tests/*.bats tests/*/*.bats tests/*.bash tests/*/*.bash completions/*.bash tests/examples/*/*.sh)
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/tests/%)
FUZZERS := $(FUZZ_SOURCES:tests/fuzz/%.c=$(BUILD)/fuzzers/%)
objects_of = $(1:%.c=$(BUILD)/objects/%.o)

.PHONY: all help deps lint-deps interop-deps peers fuzz-deps arm-deps demo test test-slow test-arm test-asan test-tsan \
	test-asan-core test-interop fuzz fuzzers bench lint lint-c format generated install uninstall clean always
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

help:
	@echo 'make            build the tools into $(BUILD)/bin'
	@echo 'make deps       install the Debian packages for building and testing'
	@echo 'make demo       run the main job on a small sample'
	@echo 'make test       run the tests; test-asan, test-asan-core and test-tsan do so under sanitizers'
	@echo '                and test-interop runs those against other engines (make interop-deps)'
	@echo 'make test-slow  inject faults, and test memory, limits, threads and races'
	@echo 'make test-arm   test the NEON scanners under qemu (make arm-deps)'
	@echo 'make fuzz       fuzz the parsers briefly, or each for FUZZ_SECONDS (make fuzz-deps)'
	@echo 'make bench      time the tools beside DuckDB, Polars and Miller; BENCH=--help says more'
	@echo 'make lint       check format, warnings, scripts, man pages and layers (make lint-deps)'
	@echo 'make format     format the C sources'
	@echo 'make generated  rewrite the completions and the plot in the README'
	@echo 'make install    honours PREFIX and DESTDIR, as does uninstall'
	@echo 'make dist       pack the sources as $(BUILD)/etide-$(VERSION).tar.gz'
	@echo 'make deb        make a Debian package in $(BUILD) (make package-deps)'
	@echo '                and test-packages installs and tries both, and a clone'

# Packages

deps:
	@.packaging/provision build

lint-deps fuzz-deps arm-deps: %-deps: deps
	@.packaging/provision $*

package-deps: deps
	@.packaging/provision packaging

interop-deps: deps peers
	@.packaging/provision interop

peers:
	@.packaging/provision peers '$(PEERS)'

# With `make -j deps demo`, nothing is compiled until the packages are there.
$(BUILD)/has-libraries: | $(filter deps,$(MAKECMDGOALS))
	@.packaging/provision check build $(COMPILE)
	@mkdir -p $(@D) && touch $@

$(BUILD)/has-test-libraries: | $(filter deps,$(MAKECMDGOALS))
	@.packaging/provision check test $(COMPILE)
	@mkdir -p $(@D) && touch $@

# Building

# Changes when the compiler or its flags do, so that everything is then built again.
$(BUILD)/flags: export FLAGS = $(COMPILE) $(LINK) $(LIBRARIES)
$(BUILD)/flags: always
	@mkdir -p $(@D)
	@printf '%s\n' "$$FLAGS" | cmp -s - $@ || printf '%s\n' "$$FLAGS" >$@

$(BUILD)/objects/%.o: %.c $(BUILD)/flags | $(BUILD)/has-libraries
	@mkdir -p $(@D)
	$(COMPILE) $(WERROR) -MMD -MP -c -o $@ $<

$(call objects_of,$(TEST_SOURCES)): | $(BUILD)/has-test-libraries

$(BUILD)/libetide.a: $(call objects_of,$(LIBRARY_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

objects_of_tool = $(call objects_of,$(wildcard cmd/$(1).c cmd/$(1)/*.c))

.SECONDEXPANSION:
$(filter-out %/espark,$(PROGRAMS)): $(BUILD)/bin/%: $$(call objects_of_tool,$$*) $(BUILD)/libetide.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

# One file that python3 runs, with a module added that names the release and the tools to ship.
$(BUILD)/bin/espark: $(wildcard cmd/espark/*.*) lib/base/version.h cmd | $(BUILD)/has-libraries
	@command -v $(PYTHON) >/dev/null || { echo "espark needs python3. Run 'make deps'." >&2; exit 1; }
	@rm -rf $(BUILD)/objects/espark && mkdir -p $(@D) $(BUILD)/objects/espark
	@cp $(filter cmd/espark/%,$^) $(BUILD)/objects/espark
	@{ sed -n 's/^#define ETIDE_VERSION/VERSION =/p' lib/base/version.h; \
		echo 'TOOLS = "$(filter-out espark,$(TOOLS))".split()'; } >$(BUILD)/objects/espark/release.py
	$(PYTHON) -m zipapp -p '/usr/bin/env python3' -o $@ $(BUILD)/objects/espark

# elineage runs this for other SQL than PostgreSQL's, and finds it from the folder of the programs.
DIALECTS := share/etide/dialects.pyz
$(BUILD)/bin/elineage: | $(BUILD)/$(DIALECTS)
$(BUILD)/$(DIALECTS): $(wildcard cmd/elineage/dialects/*.py)
	@rm -rf $(BUILD)/objects/dialects && mkdir -p $(@D) $(BUILD)/objects/dialects
	@cp $^ $(BUILD)/objects/dialects
	$(PYTHON) -m zipapp -o $@ $(BUILD)/objects/dialects

$(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.o $(call objects_of,$(SUPPORT_SOURCES)) $(BUILD)/libetide.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lcmocka $(LIBRARIES)

$(BUILD)/fuzzers/%: $(BUILD)/objects/tests/fuzz/%.o \
		$(call objects_of,$(HARNESS_SOURCES) $(SUPPORT_SOURCES)) $(BUILD)/libetide.a
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ -lcmocka $(LIBRARIES)

# Without CFLAGS: it is loaded ahead of a sanitizer's library.
$(BUILD)/tests/inject.so: tests/faults/inject.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -shared -fPIC -o $@ $<

-include $(SOURCES:%.c=$(BUILD)/objects/%.d)

clean:
	rm -rf $(BUILD)

# Trying and testing

MAIN_JOB = ewindow -t ts -k shop --tumble 1m --delay 30s -a count,revenue=sum:amount \
	--late $(BUILD)/late.ndjson tests/samples/clicks.ndjson

demo: all
	$(BUILD)/bin/$(MAIN_JOB) --to table
	@echo; echo 'These came too late for their windows, and were saved:'; cat $(BUILD)/late.ndjson

# These run a tool hundreds of times or on large inputs, or wait for other processes.
SLOW_TESTS := $(patsubst %,tests/%.bats,faults delivery memory limits corpora shards ranges threads writing_threads \
	running table_races followed follow_tables iceberg_upkeep mask_routes compare project)

test: all $(UNIT_TESTS) $(BUILD)/tests/inject.so
	@tests/run $(BUILD) $(or $(TESTS),$(notdir $(UNIT_TESTS)) $(filter-out $(SLOW_TESTS),$(wildcard tests/*.bats)))

test-slow: all $(BUILD)/tests/inject.so
	@tests/run $(BUILD) $(SLOW_TESTS)

test-interop: all $(BUILD)/tests/inject.so
	@ETIDE_PEERS='$(abspath $(PEERS))' tests/run $(BUILD) $(or $(TESTS),tests/interop/*.bats)

SANITIZED := -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
$(BUILD)/bench/generate: $(BUILD)/objects/tests/bench/generate.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

bench: all $(BUILD)/bench/generate
	@$(PYTHON) -B tests/bench/bench.py --build $(BUILD) --peers '$(PEERS)' $(BENCH)

ARM_TESTS := kernels_test json_scan_test csv_scan_test threads_test

# None of them parses SQL, so libpg_query is not needed for arm64.
test-arm:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/arm CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CFLAGS='-O2 -Werror' LIBRARIES='$(filter-out -lpg_query,$(LIBRARIES))' $(ARM_TESTS:%=$(BUILD)/arm/tests/%)
	@ETIDE_EMULATOR=qemu-aarch64 tests/run $(BUILD)/arm $(ARM_TESTS)

# `make test-slow` injects kills and I/O errors, and this full disks. The suites that are left out test
# documents and scripts, and reach no code that the others do not. A static runtime starts sooner.
NOT_SANITIZED := $(addprefix tests/,docs.bats examples.bats project.bats spark.bats compare.bats)

# Here even small inputs are split among shards, so that every suite tests those too.
test-asan:
	@ETIDE_FAULTS=ENOSPC ETIDE_SHARD_AFTER=3 $(MAKE) --no-print-directory test BUILD=$(BUILD)/asan CFLAGS='-O1 $(SANITIZED)' \
		LDFLAGS='-no-pie -static-libasan -static-libubsan' \
		TESTS='$(or $(TESTS),$(notdir $(UNIT_TESTS)) $(filter-out $(NOT_SANITIZED),$(wildcard tests/*.bats)))'

# The suites of the operators and the main formats, in half the time. The fuzzers have the other formats.
CORE_TESTS := $(patsubst %,tests/%.bats,aggregates aggregates_sql arrays bad_records cdc cdc_forms cdc_order \
	compression dedup diff expressions input join join_streams memory metric over parquet_input parquet_output \
	salt segments select state table table_rows values watermarks windows)

test-asan-core:
	@ETIDE_QUICK_SANITIZER=1 $(MAKE) --no-print-directory test-asan TESTS='$(notdir $(UNIT_TESTS)) $(CORE_TESTS)'

test-tsan:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/tsan CFLAGS='-O1 -g1 -fsanitize=thread' \
		TESTS='threads_test spill_test $(addprefix tests/,threads.bats shards.bats writing_threads.bats ranges.bats live.bats)'

fuzzers: $(FUZZERS)

# The depth of the stack varies with its address, and would make no two passes alike. To clang,
# pointer-overflow includes NULL + 0, which is the end of any empty array; test-asan keeps the check.
FUZZED := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth -fno-sanitize=pointer-overflow \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION

# Optimising would take longer than the short pass itself.
fuzz:
	@command -v clang >/dev/null || { echo "Fuzzing needs clang. Run 'make fuzz-deps'." >&2; exit 1; }
	@$(MAKE) --no-print-directory fuzzers BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='$(if $(FUZZ_SECONDS),-O1,-O0) $(SANITIZED) $(FUZZED)'
	@FUZZ_SECONDS=$(FUZZ_SECONDS) tests/fuzz/run $(BUILD)/fuzz $(TESTS)

TIDIED := $(SOURCES:%.c=$(BUILD)/tidied/%)

# The slow part. It is done again only for a file that has changed, or whose own headers have.
$(BUILD)/tidied/%: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $@.d $<
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

-include $(TIDIED:=.d)

lint-c: $(TIDIED)

lint: lint-c
	@clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
	shellcheck --external-sources $(SCRIPTS)
	for script in completions/_*; do zsh -n $$script || exit; done
	for script in completions/*.fish; do fish --no-execute $$script || exit; done
	mandoc -T lint -W warning man/*.[1-9]
	tests/layers
	flake8 --max-line-length 120 cmd/elineage cmd/espark tests/bench tests/compare tests/compare/run tests/interop tests/*.py
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy cmd/espark tests/bench
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy cmd/elineage/dialects
	mypy --strict --cache-dir $(BUILD)/mypy tests/compare

format:
	@clang-format -i $(SOURCES) $(HEADERS)

generated: all
	for tool in $(TOOLS); do \
		$(BUILD)/bin/$$tool --completions bash >completions/$$tool.bash && \
		$(BUILD)/bin/$$tool --completions zsh >completions/_$$tool && \
		$(BUILD)/bin/$$tool --completions fish >completions/$$tool.fish || exit; \
	done
	$(BUILD)/bin/$(MAIN_JOB) --plot man/watermark.svg -o /dev/null

# Releasing

VERSION = $(shell sed -n 's/.*ETIDE_VERSION "\(.*\)"/\1/p' lib/base/version.h)
SCRIPTS += $(wildcard .packaging/*)

.PHONY: package-deps dist deb test-packages

dist:
	@.packaging/dist $(VERSION) $(BUILD)

deb: all | $(filter package-deps,$(MAKECMDGOALS))
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb PREFIX=/usr >/dev/null
	@.packaging/deb $(VERSION) $(BUILD)/deb

test-packages: | $(filter package-deps,$(MAKECMDGOALS))
	@mkdir -p $(BUILD)
	@tests/run $(BUILD) tests/packages/*.bats

# Installing

ROOT = $(DESTDIR)$(PREFIX)
# SOURCE:TARGET for each installed file but the programs.
DATA = $(BUILD)/$(DIALECTS):$(DIALECTS) \
	$(foreach page,$(wildcard man/*.[1-9]),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	$(foreach tool,$(TOOLS),completions/$(tool).bash:share/bash-completion/completions/$(tool) \
		completions/_$(tool):share/zsh/site-functions/_$(tool) \
		completions/$(tool).fish:share/fish/vendor_completions.d/$(tool).fish) \
	$(foreach file,$(shell find tests/examples tests/samples -type f),$(file):share/doc/etide/$(file:tests/%=%))

install: all
	install -D -m 755 -t "$(ROOT)/bin" $(PROGRAMS)
	@for file in $(DATA); do install -v -D -m 644 $${file%:*} "$(ROOT)/$${file#*:}" || exit; done
	chmod 755 "$(ROOT)"/share/doc/etide/examples/*/*.sh

uninstall:
	@for file in $(TOOLS:%=bin/%) $(DATA); do rm -v -f "$(ROOT)/$${file#*:}" || exit; done
	@for folder in "$(ROOT)/share/etide" "$(ROOT)/share/doc/etide"; do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete || exit; \
	done
