// Lemmas about topa_region and pt_writer, beyond their own assertions.
logic [51:0] base;
logic active, trace_written;

assign base = {base_bits, 7'd0};
assign active = writer == OutWaitEntry || writer == OutWrite;
assign trace_written = pt_write && pt_write_ready;

// One past the highest lane of a write.
function automatic logic [3:0] lanes_end(logic [7:0] strobe);
  lanes_end = '0;
  for (int n = 0; n < 8; n++) if (strobe[n]) lanes_end = 4'(n + 1);
endfunction

always_comb if (rst_ni) begin
  lemma_writer: assert (writer <= OutError && (!on_link || topa));
  lemma_off_is_quiet: assert (writer != OutOff || walker < WalkRead && !region_int);
  lemma_open_is_quiet: assert (!starting || !pt_write && !int_pulse && fifo_write == fifo_read);
  lemma_waiting: assert (writer != OutWaitEntry || starting || offset == '0);
  lemma_range: assert (writer != OutWrite || topa
      || region == base && last == {index, 7'h7f} && !region_int && !region_stop);
  lemma_stop_halts: assert ((!stop_pulse || !pt_write)
      && (!(pt_write && effects.stop) || writer == OutStopped));
end
