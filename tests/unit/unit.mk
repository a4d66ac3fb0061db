# SPDX-License-Identifier: GPL-2.0
#
# Each tests/unit/test_NAME.c is a cmocka program, linked with the sanitized reader.

UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=build/unit/%)

.PHONY: unit
unit: $(UNIT_TESTS)
tidy: $(UNIT_SOURCES:%.c=build/tidy/%.ok)

build/unit/reader.a: $(filter-out %/cli/main.o,$(SANITIZED_OBJECTS)) $(LINK_STAMPS)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcsTP $@ $(filter %.o,$^)

$(UNIT_TESTS): build/unit/%: build/sanitized/obj/tests/unit/%.o build/unit/reader.a
	@echo "  LD      $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

-include $(UNIT_SOURCES:%.c=build/sanitized/obj/%.d)
