//! Preparing rows on a second thread, while the first inserts them into SQLite.

use std::sync::mpsc::sync_channel;
use std::thread;

use crate::error::Result;

/// Handing over each input alone would cost more than it saves.
const BATCH: usize = 64;

/// Gives `take` each of `inputs` in order, with what `prepare` made of it. A few inputs need no thread.
pub fn pipeline<T: Sync, U: Send>(
    inputs: &[T],
    prepare: impl Fn(&T) -> U + Send,
    mut take: impl FnMut(&T, U) -> Result<()>,
) -> Result<()> {
    if inputs.len() <= BATCH {
        return inputs.iter().try_for_each(|input| take(input, prepare(input)));
    }
    thread::scope(|scope| {
        let (sender, prepared) = sync_channel::<Vec<U>>(2);
        // It ends early only if `take` has failed.
        let prepare_all =
            move || inputs.chunks(BATCH).all(|batch| sender.send(batch.iter().map(&prepare).collect()).is_ok());
        thread::Builder::new().spawn_scoped(scope, prepare_all)?;
        inputs.iter().zip(prepared.into_iter().flatten()).try_for_each(|(input, made)| take(input, made))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn inputs_come_in_order_until_one_fails() {
        for (count, failing) in [(0, 9), (BATCH, 999), (BATCH + 1, 999), (BATCH * 9, 70)] {
            let (inputs, mut taken) = (Vec::from_iter(0..count), Vec::new());
            let take = |input: &usize, doubled| {
                assert_eq!(doubled, input * 2);
                if *input == failing {
                    return Err(Error::internal("refused"));
                }
                taken.push(*input);
                Ok(())
            };
            assert_eq!(pipeline(&inputs, |input| input * 2, take).is_err(), failing < count);
            assert_eq!(taken, inputs[..count.min(failing)]);
        }
    }
}
