// Corners of the output path: markers, links, flushes and split packets.
`include "tb/coverage/bins/bins.svh"

module output_bins (
  input logic clk_i,
  input logic rst_ni
);
  wire flushing = u_pt.phase == pt_pkg::TRACE_FLUSH;
  wire filling = `WRITER.filled_o;
  wire taking = `REGION.next_take_o;
  wire linking = taking && `REGION.next_i.linked && !`REGION.next_i.bad;
  wire bad_entry = `WALKER.push && `WALKER.bad;
  wire closing = `REGION.done_i && !`REGION.off_o;

  // Which of the FIFO's words begin in the middle of a packet: of a burst of the encoder's
  // that is a single IP packet.
  logic [511:0] split_q;
  logic filled_mid_packet_q;
  wire [12:0] last_byte = `FIFO.write_q + 13'(`FIFO.count_i) - 13'd1;
  wire lone_tip = !u_pt.options_i.raw_source && `FIFO.data_i[4:0] == 5'h0d
      && `FIFO.count_i == {`FIFO.data_i[7:5], 1'b1};
  wire fills_mid_packet = filling && split_q[9'(`FIFO.read_q[11:3] + 9'd1)]
      && `FIFO.level > 13'd8 - 13'(`FIFO.read_q[2:0]);

  always_ff @(posedge clk_i) begin
    if (`FIFO.count_i != '0 && last_byte[11:3] != `FIFO.write_q[11:3])
      split_q[last_byte[11:3]] <= lone_tip;
    else if (`FIFO.count_i != '0 && `FIFO.write_q[2:0] == '0) split_q[last_byte[11:3]] <= 1'b0;
    if (filling || `REGION.off_o) filled_mid_packet_q <= fills_mid_packet;
  end

  `BIN(int_alone, `REGION.int_o && !`REGION.stopped_o)
  `BIN(stop_alone, `REGION.stopped_o && !`REGION.int_o)
  `BIN(int_with_stop, `REGION.int_o && `REGION.stopped_o)
  `BIN(stop_rests_on_last_byte, `REGION.stopped_o && u_pt.options_i.stop_on_last)
  `BIN(early_single_entry_int, `REGION.int_o && !u_pt.caps_i.multi_entry && !`REGION.stopped_o)
  `BIN(pmi_during_flush, flushing && u_pt.pmi_o)
  `BIN(stop_during_flush, flushing && `REGION.stopped_o)
  `BIN(error_during_flush, flushing && `REGION.error_o)
  `BIN(end_followed_during_flush, flushing && linking)
  `BIN(flush_pads, flushing && `FIFO.count_i != '0 && u_pt.u_output.count_i == '0)
  `BIN(flush_waits_for_memory, flushing && `WRITER.write_valid_o && !`WRITER.write_ready_i)
  `BIN(flush_waits_for_an_entry, flushing && `REGION.starved_o)
  `BIN(flush_rests_on_end, closing && `REGION.on_link_i && u_pt.options_i.rest_on_end)
  `BIN(packet_split_between_regions, fills_mid_packet && `REGION.topa_q && !`REGION.stop_o)
  `BIN(packet_split_at_end, linking && (filling ? fills_mid_packet : filled_mid_packet_q))
  `BIN(packet_cut_by_stop, fills_mid_packet && `REGION.stop_o)
  `BIN(packet_split_at_range_wrap, fills_mid_packet && !`REGION.topa_q)
  `BIN(next_region_without_a_gap, filling && taking)
  `BIN(next_region_awaited, filling && `REGION.topa_q && !`REGION.stop_o && !taking)
  `BIN(end_leads_to_same_table, linking && `REGION.next_table_i == `REGION.base_o[51:12])
  `BIN(end_leads_to_other_table, linking && `REGION.next_table_i != `REGION.base_o[51:12])
  `BIN(start_on_end, linking && u_pt.phase == pt_pkg::TRACE_OPEN)
  `BIN(start_off_a_word_boundary, `REGION.start_i && `WRITER.offset_o[2:0] != '0)
  `BIN(start_refused, `REGION.bad_start)
  `BIN(start_beyond_region, taking && !`REGION.next_i.bad && `REGION.starved_o
       && 64'(`WRITER.offset_o) >= 64'd4096 << `REGION.next_i.size)
  `BIN(smallest_region, taking && `REGION.next_i.size == '0)
  `BIN(largest_region, taking && `REGION.next_i.size == '1 && !`REGION.next_i.bad)
  `BIN(write_above_4_gib, `WRITER.write_valid_o && `WRITER.write_addr_o[51:32] != '0)
  `BIN(index_wraps, `WALKER.push && `WALKER.index_q == '1)
  `BIN(bad_region_entry, bad_entry && !`WALKER.entry_q.is_end)
  `BIN(bad_end_entry, bad_entry && `WALKER.entry_q.is_end)
  `BIN(bad_entry_read_ahead, bad_entry && !`REGION.starved_o)
  `BIN(bad_entry_behind_end, bad_entry && `WALKER.linked_q)
  `BIN(table_read_waits, `WALKER.read_valid_o && !`WALKER.read_ready_i)
  `BIN(fifo_full, !`FIFO.space_o && u_pt.phase == pt_pkg::TRACE_RUN)
  `BIN(quiet_fifo_writes_part_of_a_word, `FIFO.pop_i && !`FIFO.whole && !flushing)
endmodule

bind topa_pmu output_bins u_output_bins (.clk_i, .rst_ni);
