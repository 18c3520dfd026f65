// The proof `pebs`, and the lemmas for `handshake`, which is in rtl/pmu_contract.sv.

// The absolute maximum as the assist read it, and the words that its record still lacks
// (PEBS-13 to PEBS-16).
logic [63:0] maximum_q, write_end;
logic [6:0] group_words, later_words;
logic [64:0] record_end;
logic recording, record_out;

assign write_end = 64'(write_addr) + 64'(lanes_end(write_strobe));
assign recording = assist == PebsWriteRecord;
assign record_out = recording && write_valid && write_tag == pmu_pkg::TAG_PEBS;
assign group_words = pebs_group == pmc_pkg::GROUP_CLASSIC ? (pebs_format == 4'd2 ? 7'd24 : 7'd25)
    : pebs_group == pmc_pkg::GROUP_XMM ? 7'd32
    : pebs_group == pmc_pkg::GROUP_REGISTERS ? 7'd18 : 7'd4;
assign later_words = (pebs_groups[0] && pebs_group < pmc_pkg::GROUP_MEMORY ? 7'd4 : '0)
    + (pebs_groups[1] && pebs_group < pmc_pkg::GROUP_REGISTERS ? 7'd18 : '0)
    + (pebs_groups[2] && pebs_group < pmc_pkg::GROUP_XMM ? 7'd32 : '0);
assign record_end = 65'(pebs_index) + 65'({group_words + later_words - 7'(pebs_item), 3'd0});

always_ff @(posedge clk_i) if (assist == PebsReadMaximum && field_done) maximum_q <= field_data;

always_comb if (rst_ni) begin
  lemma_no_access_in_an_assist: assert (!msr.write || assist == PebsIdle);
  lemma_field: assert (!field_waiting ? !pebs_read && !pebs_write && !pebs_owed_q
      : !field_done && (field_read ? !pebs_write && pebs_read != pebs_owed_q
                                   : field_write && pebs_write && !pebs_read && !pebs_owed_q));
  lemma_second: assert (!field_second || !field_done && (field_read || field_write)
      && (!recording || pebs_index[2]));
  cover_handshake: cover (write_valid && !write_ready && pebs_write && pt_write);

  if (assist == PebsReadIndex || assist == PebsReadMaximum) begin
    lemma_record_start: assert (pebs_item == '0
        && pebs_group == (pebs_format < 4'd4 ? pmc_pkg::GROUP_CLASSIC : pmc_pkg::GROUP_BASIC));
  end
  if (recording) begin
    lemma_record_fits: assert (record_end <= 65'(maximum_q) && 7'(pebs_item) < group_words
        && (pebs_format < 4'd4 ? pebs_group == pmc_pkg::GROUP_CLASSIC
                               : pebs_group < pmc_pkg::GROUP_CLASSIC));
    lemma_record_address: assert (!pebs_write
        || pebs_addr == 52'({pebs_index[47:3] + 45'(field_second), 3'd0})
        && (!field_second || pebs_strobe == 8'h0f));
  end
  pebs_writes_only_records_and_the_index: assert (!write_valid || write_tag != pmu_pkg::TAG_PEBS
      || recording || assist == PebsWriteIndex);
  if (record_out) begin
    pebs_stays_below_the_maximum: assert (write_end <= maximum_q);
  end
  cover_pebs: cover (record_out && write_end == maximum_q);
end
