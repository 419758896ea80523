use crate::manifest::HostPort;
use crate::scheduler::Unfit;

pub fn filter(wanted: &[HostPort], taken: &[HostPort]) -> Result<(), Unfit> {
    let clashes = wanted.iter().any(|port| taken.iter().any(|other| port.conflicts_with(other)));
    if clashes { Err(Unfit::PortTaken) } else { Ok(()) }
}
