//! The kernel for x86-64. No branch depends on the text, so words of mixed width cost no more.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Plain, WINDOW, WORD, Window, Words};

/// [`Words::read`], if this CPU can.
pub(super) fn try_read(
    words: &mut Words,
    window: &Window,
    after_blank: bool,
    plain: Plain,
) -> Option<usize> {
    let is_supported = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
    // SAFETY: the CPU has the two features that these functions are compiled for.
    is_supported.then(|| unsafe {
        let count = find_starts(words, window, after_blank);
        match plain {
            Plain::Integers => convert::<false>(words, window, count),
            Plain::Probabilities => convert::<true>(words, window, count),
        }
        count
    })
}

/// For each byte, the places of its first four set bits. No more words can start in eight bytes.
const PLACES: [[u16; 4]; 256] = {
    let mut table = [[0; 4]; 256];
    let mut cell = 0;
    while cell < 4 * 256 {
        let (mut bits, mut skipped) = (cell / 4, 0);
        while skipped < cell % 4 && bits != 0 {
            (bits, skipped) = (bits & (bits - 1), skipped + 1);
        }
        table[cell / 4][cell % 4] = (bits.trailing_zeros() % 8) as u16;
        cell += 1;
    }
    table
};

#[target_feature(enable = "avx2,popcnt")]
fn find_starts(words: &mut Words, window: &Window, after_blank: bool) -> usize {
    let (mut count, mut carry) = (0, u32::from(after_blank));
    let mut base = _mm_setzero_si128();
    for block in window[..WINDOW].as_chunks::<32>().0 {
        // SAFETY: the block is 32 bytes, and the load needs no alignment.
        let bytes = unsafe { _mm256_loadu_si256(block.as_ptr().cast()) };
        let blank = _mm256_movemask_epi8(blanks(bytes)).cast_unsigned();
        let starts = !blank & (blank << 1 | carry);
        carry = blank >> 31;
        for bits in starts.to_le_bytes() {
            let slots = &mut words.starts[count.min(WINDOW / 2)..][..4];
            // SAFETY: the table's entry and the slots are eight bytes each.
            unsafe {
                let places = _mm_loadl_epi64(PLACES[usize::from(bits)].as_ptr().cast());
                _mm_storel_epi64(slots.as_mut_ptr().cast(), _mm_add_epi16(places, base));
            }
            count += bits.count_ones() as usize;
            base = _mm_add_epi16(base, _mm_set1_epi16(8));
        }
    }
    count
}

/// Converts eight words at a time, each loaded into a 64-bit lane with whatever follows it.
#[target_feature(enable = "avx2")]
fn convert<const PROBABILITIES: bool>(words: &mut Words, window: &Window, count: usize) {
    let lane = |start: u16| {
        let bytes = window[usize::from(start) % WINDOW..].first_chunk::<WORD>();
        bytes.map_or(0, |&bytes| i64::from_le_bytes(bytes))
    };
    let groups = words.starts.as_chunks::<8>().0.iter().zip(words.values.as_chunks_mut::<8>().0);
    for (&[a, b, c, d, e, f, g, h], values) in groups.take(count.div_ceil(8)) {
        // Packing works on each half of a vector apart, and this order makes up for that.
        let low = halves::<PROBABILITIES>(_mm256_setr_epi64x(lane(a), lane(b), lane(e), lane(f)));
        let high = halves::<PROBABILITIES>(_mm256_setr_epi64x(lane(c), lane(d), lane(g), lane(h)));
        let by_10000 = _mm256_set1_epi32(1 << 16 | 10_000);
        let numbers = _mm256_madd_epi16(_mm256_packus_epi32(low.0, high.0), by_10000);
        let odd = _mm256_cmpeq_epi32(_mm256_packs_epi32(low.1, high.1), _mm256_setzero_si256());
        // SAFETY: the eight values are 32 bytes, and the store needs no alignment.
        unsafe { _mm256_storeu_si256(values.as_mut_ptr().cast(), _mm256_or_si256(numbers, odd)) };
    }
}

/// Each word as two numbers of four digits, and a mask of the words that are plain.
#[target_feature(enable = "avx2")]
fn halves<const PROBABILITIES: bool>(bytes: __m256i) -> (__m256i, __m256i) {
    let each = |bytes: [u8; WORD]| _mm256_set1_epi64x(i64::from_le_bytes(bytes));
    let (zeros, largest) = if PROBABILITIES {
        (each(*b"0.000000"), each([0, 0, 9, 9, 9, 9, 9, 0]))
    } else {
        (each(*b"00000000"), each([9; WORD]))
    };
    let blank = blanks(bytes);
    let before_blank = _mm256_andnot_si256(blank, _mm256_sub_epi64(blank, _mm256_set1_epi64x(1)));
    let digits = _mm256_and_si256(_mm256_xor_si256(bytes, zeros), before_blank);
    let too_long = _mm256_srli_epi64::<56>(before_blank);
    let flaws = _mm256_or_si256(_mm256_subs_epu8(digits, largest), too_long);

    // The last digit moves to the last byte. A probability's missing decimals are zeros.
    let aligned = if PROBABILITIES {
        _mm256_slli_epi64::<8>(digits)
    } else {
        let spare_bits = _mm256_andnot_si256(before_blank, each([8; WORD]));
        _mm256_sllv_epi64(digits, _mm256_sad_epu8(spare_bits, _mm256_setzero_si256()))
    };
    let pairs = _mm256_maddubs_epi16(aligned, _mm256_set1_epi16(1 << 8 | 10));
    let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    (fours, _mm256_cmpeq_epi64(flaws, _mm256_setzero_si256()))
}

/// A mask of the white space, which a table gives by its low four bits.
#[target_feature(enable = "avx2")]
fn blanks(bytes: __m256i) -> __m256i {
    let table = _mm_setr_epi8(32, 0, 0, 0, 0, 0, 0, 0, 0, 9, 10, 11, 12, 13, 0, 0);
    _mm256_cmpeq_epi8(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), bytes), bytes)
}
