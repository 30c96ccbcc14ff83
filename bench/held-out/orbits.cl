/* Places asteroids in the sky: Kepler's equation by Newton's method, then angles, all in double precision. */
//! size 100003 12800000
//! global N
//! out f64 N*2
//! in f64 N*6
//! double 7.25
typedef struct {
    double axis, eccentricity, inclination, node, perihelion, anomaly;
} orbit;

double eccentric_anomaly(double mean, double e) {
    double anomaly = e < 0.8 ? mean : M_PI;
    for (int i = 0; i < 50; i++) {
        double step = (anomaly - e * sin(anomaly) - mean) / (1.0 - e * cos(anomaly));
        anomaly -= step;
        if (fabs(step) < 1e-12) break;
    }
    return anomaly;
}

kernel void k(global double2 *angles, global const orbit *orbits, double years) {
    const size_t i = get_global_id(0);
    const orbit o = orbits[i];
    const double e = 0.95 * o.eccentricity;
    const double mean = fmod(2 * M_PI * (o.anomaly + years / pow(1.5 + 3.0 * o.axis, 1.5)), 2 * M_PI);
    const double anomaly = eccentric_anomaly(mean, e);
    const double u = o.perihelion + 2.0 * atan2(sqrt(1 + e) * sin(anomaly / 2), sqrt(1 - e) * cos(anomaly / 2));
    angles[i] = (double2)(o.node + atan2(cos(o.inclination) * sin(u), cos(u)), asin(sin(o.inclination) * sin(u)));
}
