// Lemmas about the writer's state.
logic active;

assign active = writer == OutWaitEntry || writer == OutWrite;

always_comb if (rst_ni) begin
  lemma_writer: assert (writer <= OutError && (phase != pt_pkg::TRACE_OFF || writer == OutOff));
  lemma_off_is_quiet: assert (writer != OutOff
      || !pt_write && !int_pulse && !stop_pulse && !error_pulse && !on_link && walker < WalkRead);
  lemma_open_is_quiet: assert (!opening || !pt_write && !int_pulse && fifo_write == fifo_read);
  lemma_waiting: assert (writer != OutWaitEntry
      || mode.topa && !on_link && (opening || offset == '0));
  lemma_writing: assert (writer != OutWrite || offset <= last && &last[6:0]
      && (last & last + 32'd1) == '0 && (region[31:0] & last) == '0);
  lemma_range: assert (writer != OutWrite || mode.topa
      || region == base && last == {index, 7'h7f} && !region_int && !region_stop && !on_link);
  lemma_base: assert (base[6:0] == '0 && (!on_link || mode.topa && link_base[6:0] == '0));
  lemma_halts_for_a_reason: assert (active || phase == pt_pkg::TRACE_OFF || status_stopped
      || status_error || stop_pulse || error_pulse || pt_write && write_stop);
end
