/* The trace MSRs and output engine, a byte at a time. It shares no definition with the driver. */
#include "tb/unit/driver/mock.h"

#define CTL_TRACEEN    0x1
#define CTL_TOPA       0x100
#define STATUS_ERROR   0x10
#define STATUS_STOPPED 0x20
#define ENTRY_END      0x1
#define ENTRY_INT      0x4
#define ENTRY_STOP     0x10
#define ENTRY_ADDRESS  MASK64(51, 12)

static bool single_entry(const struct mock *mock)
{
	return !(mock->part.pt[0].ecx & 2);
}

static uint64_t entry_at(uint64_t base, uint64_t index)
{
	assert_true(index < 512);
	return ((const uint64_t *)mock_phys_to_virt(base))[index];
}

static uint64_t entry_size(uint64_t entry)
{
	return PAGE_BYTES << bits_of(entry, 9, 6);
}

static void follow_end(struct fake_pt *pt)
{
	uint64_t entry = entry_at(pt->base, pt->index);

	if (entry & ENTRY_END) {
		pt->base = entry & ENTRY_ADDRESS;
		pt->index = 0;
	}
}

/* Checks every table that the hardware could reach (TOPA-20 to TOPA-25), and sums them. */
static uint64_t hash_tables(struct mock *mock)
{
	const struct fake_pt *pt = &mock_cpu(mock)->pt;
	uint64_t base = pt->base, hash = 0;
	unsigned stops = 0, interrupts = 0;

	if (!(pt->ctl & CTL_TOPA))
		return 0;
	do {
		uint64_t index = 0, entry;

		for (; !((entry = entry_at(base, index)) & ENTRY_END); index++) {
			assert_false(entry &
				     ~(ENTRY_ADDRESS | MASK64(9, 6) | ENTRY_INT | ENTRY_STOP));
			assert_int_equal((entry & ENTRY_ADDRESS) % entry_size(entry), 0);
			stops += (entry & ENTRY_STOP) != 0;
			interrupts += (entry & ENTRY_INT) != 0;
			hash += entry * (entry >> 12 | 1);
		}
		assert_true(index > 0);
		assert_int_equal(entry & ~ENTRY_ADDRESS, ENTRY_END);
		assert_true(!single_entry(mock) || (index == 1 && entry == (base | ENTRY_END)));
		base = entry & ENTRY_ADDRESS;
	} while (base != pt->base);
	assert_true(stops <= 1 && interrupts <= 2);
	return hash;
}

bool fake_pt_tracing(struct mock *mock)
{
	const struct fake_pt *pt = &mock_cpu(mock)->pt;

	return pt->ctl & CTL_TRACEEN && !(pt->status & (STATUS_ERROR | STATUS_STOPPED));
}

static void put_in_region(struct mock *mock, struct fake_pt *pt, uint8_t byte)
{
	uint64_t entry, margin = single_entry(mock) ? mock->quirks.early_margin : 0;

	follow_end(pt);
	entry = entry_at(pt->base, pt->index);
	assert_true(pt->offset < entry_size(entry));
	((uint8_t *)mock_phys_to_virt(entry & ENTRY_ADDRESS))[pt->offset++] = byte;

	if (entry & ENTRY_INT && pt->offset == entry_size(entry) - margin)
		mock_raise(mock, BIT64(55));
	if (pt->offset < entry_size(entry))
		return;
	if (entry & ENTRY_STOP) {
		pt->status |= STATUS_STOPPED;
		pt->offset -= mock->quirks.stop_one_short;
		return;
	}
	pt->offset = 0;
	pt->index++;
	if (!mock->quirks.rest_on_end)
		follow_end(pt);
}

static void put(struct mock *mock, uint8_t byte)
{
	struct fake_pt *pt = &mock_cpu(mock)->pt;

	if (mock->part.pt[0].ebx & 2)
		pt->status = (pt->status + BIT64(32)) & MASK64(48, 0);
	if (pt->ctl & CTL_TOPA) {
		put_in_region(mock, pt, byte);
		return;
	}
	((uint8_t *)mock_phys_to_virt(pt->base))[pt->offset] = byte;
	pt->offset = (pt->offset + 1) & (pt->index << 7 | 0x7f);
}

uint8_t fake_pt_byte(uint64_t n)
{
	return (uint8_t)(n % 251 + 1);
}

void fake_pt_feed(struct mock *mock, uint64_t bytes)
{
	while (bytes--) {
		if (fake_pt_tracing(mock))
			put(mock, fake_pt_byte(mock->written++));
		else
			mock->dropped++;
		mock_step(mock);
	}
}

void fake_pt_trace_stop(struct mock *mock)
{
	put(mock, 0x02);
	put(mock, 0x83);
	mock_cpu(mock)->pt.status |= STATUS_STOPPED;
}

static void write_ctl(struct mock *mock, struct fake_pt *pt, uint64_t value)
{
	if (!(pt->ctl & CTL_TRACEEN)) {
		assert_true(!(value & CTL_TRACEEN) || value & CTL_TOPA || mock->part.pt[0].ecx & 4);
		assert_false(value & CTL_TRACEEN && pt->unfenced);
		pt->ctl = value;
		if (value & CTL_TRACEEN)
			pt->tables_at_enable = hash_tables(mock);
		return;
	}
	assert_int_equal(value, pt->ctl & ~(uint64_t)CTL_TRACEEN); /* MSR-11, OPEN-5 */
	assert_int_equal(hash_tables(mock), pt->tables_at_enable); /* TOPA-15 */
	for (unsigned i = 0; i < mock->quirks.flush_pads && fake_pt_tracing(mock); i++)
		put(mock, 0);
	pt->ctl = value;
}

void fake_pt_write(struct mock *mock, uint32_t msr, uint64_t value)
{
	struct fake_pt *pt = &mock_cpu(mock)->pt;

	if (msr == 0x570) {
		write_ctl(mock, pt, value);
		return;
	}
	assert_false(pt->ctl & CTL_TRACEEN); /* MSR-10 */
	if (msr == 0x560) {
		pt->base = value;
	} else if (msr == 0x561) {
		pt->index = bits_of(value, 31, 7);
		pt->offset = value >> 32;
		pt->unfenced = true;
	} else if (msr == 0x571) {
		assert_false(value & ~(mock->part.pt[0].ebx & 2 ? MASK64(48, 32) | 0x37 : 0x37));
		pt->status = value & ~UINT64_C(7);
	} else {
		assert_true(msr - 0x580 < 2 * (mock->part.pt[1].eax & 7));
		assert_true(value >> 47 == 0 || value >> 47 == 0x1ffff); /* MSR-13 */
		pt->address[msr - 0x580] = value;
	}
}

uint64_t fake_pt_read(struct mock *mock, uint32_t msr)
{
	const struct fake_pt *pt = &mock_cpu(mock)->pt;

	if (msr == 0x570)
		return pt->ctl;
	assert_false(pt->ctl & CTL_TRACEEN); /* it could lag by any amount (MSR-20) */
	if (msr == 0x560)
		return pt->base;
	if (msr == 0x561)
		return pt->offset << 32 | pt->index << 7 | 0x7f;
	assert_int_equal(msr, 0x571);
	return pt->status;
}
