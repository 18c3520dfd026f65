// What the straps and memory promise.
logic table_owed_q, pebs_owed_q, table_reply, pebs_reply, tracing_out, trace_written;
logic [51:0] owed_addr_q;

assign table_reply = reply_valid && reply_tag == pmu_pkg::TAG_TABLE;
assign pebs_reply = reply_valid && reply_tag == pmu_pkg::TAG_PEBS;
assign tracing_out = write_valid && write_tag == pmu_pkg::TAG_TRACE;
assign trace_written = tracing_out && write_ready;

// One entry, of any table and with any content, is watched. It stays the same from an enable to
// the end of the flush, and the others may change at will. What holds for it holds for each.
// verilator lint_off UNDRIVEN
logic [128:0] any_entry;
// verilator lint_on UNDRIVEN
logic [39:0] watched_table;
logic [24:0] watched_index;
logic [63:0] watched_entry;

function automatic logic [51:0] entry_address(logic [39:0] frame, logic [24:0] number);
  entry_address = {frame, 12'd0} + 52'({number, 3'd0});
endfunction

// One past the highest lane of a write.
function automatic logic [3:0] lanes_end(logic [7:0] strobe);
  lanes_end = '0;
  for (int n = 0; n < 8; n++) if (strobe[n]) lanes_end = 4'(n + 1);
endfunction

always_ff @(posedge clk_i) begin
  if (phase == pt_pkg::TRACE_OFF) {watched_table, watched_index, watched_entry} <= any_entry;
  if (table_reply) table_owed_q <= 1'b0;
  if (pebs_reply) pebs_owed_q <= 1'b0;
  if (read_valid && read_ready) begin
    if (read_tag == pmu_pkg::TAG_PEBS) pebs_owed_q <= 1'b1;
    else {table_owed_q, owed_addr_q} <= {1'b1, read_addr};
  end
  if (!rst_ni) {table_owed_q, pebs_owed_q} <= '0;
end

always_comb if (rst_ni) begin
  given_fifo_size: assume (options.fifo_bytes >= 13'd32 && options.fifo_bytes <= 13'd4096);
  given_address_width: assume (caps.phys_bits <= 6'd52);
  given_replies_were_asked_for: assume ((!table_reply || table_owed_q)
      && (!pebs_reply || pebs_owed_q));
  if (table_reply && owed_addr_q == entry_address(watched_table, watched_index)) begin
    given_the_watched_entry: assume (reply_data == watched_entry);
  end
end
