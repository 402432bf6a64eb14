//! A text's meaning, as a point on the unit sphere.

/// Sums that are kept apart, which lets the compiler add them side by side.
const LANES: usize = 16;

#[derive(Clone)]
pub(crate) struct Vector(Box<[f32]>);

impl Vector {
    /// The direction of a weighted sum.
    pub fn blend<'a>(parts: impl IntoIterator<Item = (f32, &'a [f32])>) -> Self {
        let mut sum = Vec::new();
        for (weight, part) in parts {
            sum.resize(part.len(), 0.0);
            sum.iter_mut()
                .zip(part)
                .for_each(|(total, value)| *total += weight * value);
        }
        let mut sum = Self(sum.into());
        let length = sum.cosine(&sum).sqrt().max(f32::MIN_POSITIVE);
        sum.0.iter_mut().for_each(|value| *value /= length);
        sum
    }

    pub fn coordinates(&self) -> &[f32] {
        &self.0
    }

    /// Vectors of different lengths are of different models, and have nothing in common.
    pub fn cosine(&self, other: &Self) -> f32 {
        if self.0.len() != other.0.len() {
            return 0.0;
        }
        let (our_lanes, our_rest) = self.0.as_chunks::<LANES>();
        let (their_lanes, their_rest) = other.0.as_chunks::<LANES>();
        let mut sums = [0.0; LANES];
        for (ours, theirs) in our_lanes.iter().zip(their_lanes) {
            for lane in 0..LANES {
                sums[lane] += ours[lane] * theirs[lane];
            }
        }
        let rest = our_rest
            .iter()
            .zip(their_rest)
            .map(|(ours, theirs)| ours * theirs);
        sums.into_iter().chain(rest).sum()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(
            bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect(),
        )
    }
}
