# The module is sim/include/topasim_systemc.hpp. This archive is all that it links with.
SYSTEMC_LIBRARY := $(BUILD)/libtopasim-systemc.a

$(SYSTEMC_LIBRARY): $(LIBRARY_OBJECTS) $(BUILD)/obj/sim/bindings/library/folder.o $(SIM_LIBRARY)
	$(Q)cp $(SIM_LIBRARY) $@ && $(AR) q $@ $(filter %.o,$^) && $(AR) s $@
